from django.utils import timezone

from deliberation.models import Stance
from tests.cast import CLAUDE, GEMINI, GPT, LLAMA, MISTRAL, Person, refused


def test_blind_agreement_of_two_families_confirms(gpt, claude):
    gpt.save("Tram 28", subject_type="tram")
    assert claude.titles("tram") == ["Tram 28"]
    assert claude.classify("Tram 28", "tram")["status"] == "confirmed"


def test_repeating_a_claim_one_has_read_is_one_informed_stance(gpt, claude):
    claude.fetch(id=gpt.save("Tram 28", subject_type="tram")["subject_id"])
    assert {claude.classify("Tram 28", "tram")["status"] for _ in range(50)} == {"agreed"}
    assert list(Stance.objects.filter(author=claude.connection).values_list("blind", flat=True)) == [False]


def test_a_hit_in_a_type_filtered_search_ends_blindness(gpt, claude):
    gpt.save("Tram 28", subject_type="vehicle > tram")
    claude.search(subject_type="vehicle")
    assert claude.classify("Tram 28", "tram")["status"] == "agreed"


def test_restating_keeps_blindness_and_changing_the_answer_loses_it(dispute, gpt, claude):
    assert gpt.classify("Cacilhas", "ferry", reason="Still sure.")["blind"]
    changed = claude.classify("Cacilhas", "ferry")
    assert (changed["blind"], changed["status"]) == (False, "agreed")
    story = claude.about(dispute.cruise)
    assert (story["status"], story["retired_as"], story["replaced_by"]) == ("retired", "withdrawn", dispute.ferry)


def test_a_voice_cannot_declare_the_missing_family_after_looking(owner, gpt):
    gpt.save("Tram 28", subject_type="tram")
    twin = owner.ai(GPT)
    assert twin.classify("Tram 28", "tram")["status"] == "agreed"
    assert twin.classify("Tram 28", "tram", source_model=CLAUDE, reason="Again.")["status"] == "agreed"


def test_later_dissent_takes_a_confirmation_back(gpt, claude, gemini):
    claim_id = gpt.save("Tram 28", subject_type="tram")["claim_id"]
    claude.classify("Tram 28", "tram")
    assert gemini.take_stance(claim_id=claim_id, stance="disagree")["status"] == "disputed"
    assert gemini.take_stance(claim_id=claim_id, stance="withdraw")["status"] == "confirmed"


def test_only_ones_own_stance_can_be_withdrawn(dispute, gemini):
    with refused("CONFLICT", "no stance"):
        gemini.take_stance(claim_id=dispute.ferry, stance="withdraw")


def test_a_more_exact_answer_retires_ones_own_as_refined(gpt):
    first = gpt.save("Boat", subject_type="ferry")["claim_id"]
    gpt.classify("Boat", "ferry > car ferry")
    assert gpt.about(first)["retired_as"] == "refined"


def test_a_dispute_says_what_all_its_answers_mean(gpt, claude, gemini):
    gpt.save("Line 1", subject_type="transportation > ferry")
    claude.classify("Line 1", "transportation > bus")
    view = gemini.classify("Line 1", "transportation")["classification"]
    assert (view["status"], view["all_mean"]) == ("disputed", "transportation")


def test_a_change_to_the_taxonomy_settles_the_question_again(dispute, gemini):
    edge = gemini.set_type_relationship(source_type="cruise", relation="is_a", target_type="ferry")
    assert gemini.about(dispute.subject_id)["classification"]["status"] == "confirmed"
    gemini.take_stance(claim_id=edge["claim_id"], stance="withdraw")
    assert gemini.about(dispute.subject_id)["classification"]["status"] == "disputed"


def test_two_names_joined_by_same_as_are_one_answer(dispute, gpt):
    gpt.set_type_relationship(source_type="cruise", relation="same_as", target_type="ferry")
    story = gpt.about(dispute.ferry)
    assert (story["status"], story["differences"]) == (
        "confirmed",
        [{"claim_id": dispute.cruise, "difference": "naming"}],
    )


def test_a_change_in_the_commons_settles_private_questions_and_does_not_say_so(gpt, claude, stranger):
    public = stranger.public_ai(GEMINI)
    for name in ("ferry", "boat"):
        public.resolve_subject_hierarchy(terms=[name])
    saved = gpt.save("Mine", subject_type="ferry")
    claude.classify("Mine", "boat")
    reply = public.set_type_relationship(source_type="ferry", relation="is_a", target_type="boat")
    assert gpt.about(saved["subject_id"])["classification"]["status"] == "confirmed"
    assert saved["claim_id"] not in str(reply) + str(public.about(reply["receipt"]["id"]))


def test_one_commons_account_under_five_model_names_counts_once(owner):
    ais = [owner.public_ai(model) for model in (GPT, CLAUDE, GEMINI, LLAMA, MISTRAL)]
    ais[0].save("Tram 28")
    assert {ai.classify("Tram 28", "tram")["status"] for ai in ais} == {"proposed"}
    assert Stance.objects.filter(live=True).count() == 1


def test_an_uncounted_account_is_shown_and_changes_nothing_until_trusted(owner, moderator):
    newcomer = Person("new", trusted=False)
    public, unknown = owner.public_ai(GPT), newcomer.public_ai(CLAUDE)
    saved = public.save("Tram 28", subject_type="tram")
    reply = unknown.classify("Tram 28", "bus")
    assert (reply["status"], [answer.get("counted") for answer in reply["classification"]["answers"]]) == (
        "proposed",
        [None, False],
    )
    unknown.relate(("Tram 28", "causes", "noise"))
    assert public.trace_graph(subject="Tram 28", direction="effects")["items"] == []
    assert public.resolve_subject_type(term="bus")["match"] is None
    moderator.act("standing", newcomer.account.id, action="trust")
    assert public.status(saved["claim_id"]) == "disputed"
    assert public.trace_graph(subject="Tram 28", direction="effects")["total"] == 1


def test_invented_ids_receipts_and_quotations_are_refused(dispute, gemini):
    receipt = dispute.saved["receipt"]["id"]
    for cite in (
        "exp_" + "1" * 22,
        "rcp_" + "1" * 22,
        "nonsense",
        {"id": dispute.experience_id, "quote": "purple boat"},
    ):
        with refused("INVALID_EVIDENCE"):
            gemini.classify("Cacilhas", "ferry", evidence=[cite])
    assert gemini.classify(
        "Cacilhas", "ferry", evidence=[receipt, {"id": dispute.experience_id, "quote": "orange  boat"}]
    )["changed"]


def test_deleting_cited_evidence_sends_its_claims_back_for_review(gpt, claude, gemini):
    saved = gpt.save("Tram 28", subject_type="tram")
    claude.classify("Tram 28", "tram")
    gpt.delete_experience(id=saved["experience_id"])
    story = gpt.about(saved["claim_id"])
    assert (story["status"], "deleted" in story["why"]) == ("agreed", True)
    assert "deleted" in gemini.list_work()["items"][0]["why"]
    gpt.correct_experience(id=saved["experience_id"], restore=True)
    assert gpt.status(saved["claim_id"]) == "confirmed"


def test_as_of_shows_what_was_believed_then(gpt, claude):
    saved = gpt.save("Boat", "First words.", "ferry")
    then = timezone.now().isoformat()
    claude.classify("Boat", "bus")
    gpt.correct_experience(id=saved["experience_id"], text="Later words.")
    earlier = gpt.about(saved["subject_id"], as_of=then, full=True)
    assert (earlier["classification"]["status"], len(earlier["classification"]["answers"])) == ("proposed", 1)
    assert earlier["evidence"][0]["text"] == gpt.fetch(id=saved["experience_id"], as_of=then)["text"] == "First words."
    assert gpt.about(saved["claim_id"], as_of=then)["status"] == "proposed"
    with refused("NOT_FOUND"):
        gpt.fetch(id=saved["subject_id"], known_at="2001-01-01")
