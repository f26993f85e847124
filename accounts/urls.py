from django.urls import include, path

from accounts.views import account, home, signing_in, teams

urlpatterns = [
    path("", home.home, name="home"),
    path("", include("accounts.oauth.urls")),
    path("capability/new", signing_in.new_account, name="new_account"),
    path("account", account.account, name="account"),
    path("account", account.account, name="account_login"),  # the name that allauth looks up
    path("account/sign-in", signing_in.sign_in, name="sign_in"),
    path("account/sign-out", signing_in.sign_out, name="sign_out"),
    path("account/enter/<secret>", signing_in.enter, name="enter"),
    path("account/name", account.rename, name="rename_account"),
    path("account/keys", account.add_sign_in_key, name="add_sign_in_key"),
    path("account/keys/<int:key_id>/revoke", account.revoke_key, name="revoke_key"),
    path("account/connections", account.add_connection, name="add_connection"),
    path("account/connections/<id>", account.connection, name="connection"),
    path("account/connections/<id>/key", account.rotate_key, name="rotate_key"),
    path("account/connections/<id>/revoke", account.revoke, name="revoke_connection"),
    path("account/connections/<id>/consents/<int:consent_id>/revoke", account.revoke_consent, name="revoke_consent"),
    path("account/teams", teams.create, name="create_team"),
    path("account/teams/<id>", teams.team, name="team"),
    path("account/teams/<id>/invite", teams.invite, name="invite"),
    path("account/teams/<id>/members/<account_id>", teams.change_member, name="member"),
    path("account/join", teams.join, name="join"),
    path("account/join/<secret>", teams.open_invitation, name="open_invitation"),
]
