"""The default model, and one ONNX export. The first run downloads them."""

import json
from pathlib import Path

import numpy as np
import pytest

from testgraph.settings import DEFAULT_EMBEDDING_MODEL
from testgraph.textindex.meaning.encoder import UnusableModel
from testgraph.textindex.meaning.local import LocalEncoder, find_model
from testgraph.textindex.meaning.vectors import unit
from tests.conftest import missing
from tests.search.conftest import wait_for
from tests.search.reference import TEXTS
from tests.search.test_embedder import client, titles

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def fetched(name):
    try:
        return find_model(name)
    except Exception as error:
        return missing(f"The model {name} ({type(error).__name__})")


@pytest.mark.parametrize(
    "name", [DEFAULT_EMBEDDING_MODEL, pytest.param("Xenova/all-MiniLM-L6-v2", marks=pytest.mark.slow)]
)
def test_the_cosines_are_those_of_the_publishers_implementation(name):
    vectors = unit(LocalEncoder(find_model(str(fetched(name)))).embed_texts(TEXTS))
    assert vectors @ vectors.T == pytest.approx(np.array(REFERENCE[name]), abs=0.01)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(UnusableModel, match="ONNX"):
        LocalEncoder(find_model(str(tmp_path)))


def test_with_no_setting_a_server_finds_by_meaning_across_languages(installation):
    fetched(DEFAULT_EMBEDDING_MODEL)
    installation.environment["EMBEDDING_MODEL"] = ""
    with installation.serve() as server:
        ai = client(server)
        ai.call("save_experience", subject="Miso", text="We adopted a cat from the shelter in March.")
        ai.call("save_experience", subject="Dr Ferreira", text="Kind, and always on time.", subject_type="dentist")
        ai.call("save_experience", subject="京都旅行", text="四月に京都へ行って、嵐山で桜を見た。")
        ai.call("save_experience", subject="Checkout", text="It fails with ERR_CONN_4021 after a deploy.")
        ai.call("save_experience", subject="Billing", text="It fails with ERR_CONN_4012 after a deploy.")
        wait_for(ai)
        wanted = {
            "Do I have any pets?": "Miso",
            "私の歯医者は誰？": "Dr Ferreira",
            "Where did I see cherry blossoms?": "京都旅行",
            "ERR_CONN_4021": "Checkout",
        }
        assert {query: titles(ai, query)[0] for query in wanted} == wanted
        for query in ("xyzzy qwfp", "What is the capital of Mongolia?"):
            assert all(hit["distant"] for hit in ai.call("search", query=query)["results"])
