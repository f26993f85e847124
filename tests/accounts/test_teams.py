from datetime import timedelta

from django.utils import timezone

from accounts.models import Invitation
from tests.cast import CLAUDE, GPT, Person, refused


def invitation(owner, team):
    return owner.web.post(f"/account/teams/{team.id}/invite").context["invitation_url"]


def spaces_of(ai):
    return {space["name"]: space["default"] for space in ai.get_server_info()["spaces"] if space["writable"]}


def test_accepting_asks_which_connections_join_and_the_link_works_once(owner, team, stranger):
    joining, staying, link = stranger.ai(GPT), stranger.ai(CLAUDE), invitation(owner, team)
    assert "Which of your AIs" in stranger.page(link)
    stranger.web.post("/account/join", {"connections": [joining.connection.id], "as_default": "on"})
    assert (spaces_of(joining), spaces_of(staying)) == ({"personal": False, "crew": True}, {"personal": True})
    assert Person("late").web.get(link, follow=True).status_code == 404


def test_an_invitation_expires(owner, team, stranger):
    link = invitation(owner, team)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert stranger.web.get(link, follow=True).status_code == 404


def test_a_removed_members_ai_falls_back_to_their_own_space_and_their_work_stays(owner, team, teammate):
    theirs = teammate.ai(CLAUDE, team)
    theirs.save("Shared note")
    assert teammate.web.post(f"/account/teams/{team.id}/members/{owner.account.id}").status_code == 403
    owner.web.post(f"/account/teams/{team.id}/members/{teammate.account.id}")
    assert (theirs.titles(), theirs.save("Next")["space"], owner.ai(GPT, team).titles()) == (
        [],
        "personal",
        ["Shared note"],
    )


def test_the_last_owner_cannot_leave_others_behind(owner, team, teammate):
    leave = f"/account/teams/{team.id}/members/{owner.account.id}"
    assert owner.web.post(leave).status_code == 409
    owner.web.post(f"/account/teams/{team.id}/members/{teammate.account.id}", {"make_owner": ""})
    assert owner.web.post(leave).status_code == 302


def test_chosen_subjects_are_copied_with_only_the_relations_among_them(owner, gpt, team, teammate):
    gpt.save("a", "Private words.", "file", facts={"pin": 1})
    first, _ = gpt.relate(("a", "causes", "b"), ("b", "causes", "private"))["relations"]
    owner.web.post(f"/account/teams/{team.id}/copy", {"subjects": [first["source_id"], first["target_id"]]})
    theirs = teammate.ai(CLAUDE, team)
    assert [item["name"] for item in theirs.trace_graph(subject="a", direction="effects")["items"]] == ["b"]
    assert (theirs.titles("private pin"), theirs.titles(subject_type="file")) == ([], ["a"])


def test_an_ai_cannot_write_where_it_was_not_let_in(gpt, team):
    with refused("FORBIDDEN", "share_experience"):
        gpt.save("A", space="commons")
    with refused("NOT_FOUND"):
        gpt.save("A", space="crew")
    assert gpt.share_experience(id=gpt.save("A")["experience_id"], to_space="crew")["status"] == "awaiting_approval"
