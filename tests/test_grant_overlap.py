"""Two grants for the same thing: neither is lost unless the log says so."""
import contextlib
import sqlite3
import time

import pytest
from gi.repository import Gio, GLib

from harness import AGENT, TAXES, wait_for

NO_ASK = ["--no-ask"]
DENY, HOUR, DAY = ["--deny"], ["--for", "1h"], ["--for", "1d"]


def call(world, method, signature, *arguments):
    world.pending()
    connection = Gio.DBusConnection.new_for_address_sync(f"unix:path={world.state}/socket",
                                                         Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT)
    try:
        return connection.call_sync(None, "/org/askfirst/Manager1", "org.askfirst.Manager1", method,
                                    GLib.Variant(signature, arguments), None, 0, -1).unpack()
    finally:
        connection.close_sync()


def put_grant(world, verdict="allow", scope="always", seconds=None, run=None, method="PutGrant"):
    """Adds a grant of reading ~/Documents, and returns the method's results."""
    texts = {"agent": AGENT, "kind": "read", "scope": scope, "verdict": verdict, "run": run}
    fields = {key: GLib.Variant("s", text) for key, text in texts.items() if text}
    fields["target"] = GLib.Variant.new_bytestring(bytes(world.documents))
    if seconds:
        fields["expires"] = GLib.Variant("x", int((time.time() + seconds) * 1e6))
    return call(world, method, "(a{sv})", fields)


def held(world):
    return [grant["id"] for grant in world.listing("grants")]


def revoked(world):
    return [entry["grant"] for entry in world.listing("log", "--event", "revoke")]


@pytest.mark.parametrize("duration", [[], HOUR], ids=["lasting", "longer"])
@pytest.mark.parametrize("earlier, later", [(DENY, []), ([], DENY), ([], []), (DENY, DENY)],
                         ids=["allow-over-deny", "deny-over-allow", "allow-over-allow", "deny-over-deny"])
def test_earlier_grant_holds_again_after_a_shorter_one(world, earlier, later, duration):
    first = world.grant("read", world.documents, *earlier, *duration)
    [before] = world.listing("grants")
    probe = world.probe(flags=NO_ASK)
    second = world.grant("read", world.documents, *later, "--for", "1s")
    assert second != first

    wait_for(lambda: second not in held(world), "the shorter grant to end")
    assert world.listing("grants") == [before]
    assert probe.cat(world.taxes) == ("EACCES" if earlier else TAXES)
    assert world.why("read", world.taxes)["verdict"] == ("deny" if earlier else "allow")
    assert revoked(world) == []


def test_timed_deny_suspends_a_lasting_allow(world):
    world.grant("read", world.documents)
    probe = world.probe(flags=NO_ASK)
    deny = world.grant("read", world.documents, *DENY, *HOUR)
    assert probe.cat(world.taxes) == "EACCES"
    world.askfirst("revoke", deny)
    assert probe.cat(world.taxes) == TAXES


def test_timed_allow_under_a_lasting_deny_says_that_it_has_no_effect(world):
    deny = world.grant("read", world.documents, *DENY)
    said = world.askfirst("grant", AGENT, "read", world.documents, *HOUR).err
    assert "no effect" in said and f"grant {deny}" in said
    assert world.why("read", world.taxes)["verdict"] == "deny"
    world.askfirst("revoke", deny)
    assert world.why("read", world.taxes)["verdict"] == "allow"


@pytest.mark.parametrize("earlier, later", [(DENY, []), ([], DENY), (HOUR, []), (HOUR, DAY), (DENY + HOUR, DAY)],
                         ids=["allow-over-deny", "deny-over-allow", "lasting", "longer", "longer-over-deny"])
def test_grant_that_is_replaced_is_logged_as_revoked(world, earlier, later):
    first = world.grant("read", world.documents, *earlier)
    second = world.grant("read", world.documents, *later)
    assert held(world) == [second]
    assert [(entry["event"], entry["grant"], entry["verdict"]) for entry in world.listing("log")][1:] == [
        ("revoke", first, "deny" if "--deny" in earlier else "allow"),
        ("grant", second, "deny" if "--deny" in later else "allow")]
    assert world.why("read", world.taxes)["verdict"] == ("deny" if "--deny" in later else "allow")


def test_same_grant_again_changes_nothing(world):
    first = world.grant("read", world.documents)
    world.sh(f"cat {world.taxes}")
    before = wait_for(lambda: [grant for grant in world.listing("grants") if grant["used"]], "its use to be noted")
    assert world.grant("read", world.documents) == first
    assert (world.listing("grants"), revoked(world)) == (before, [])


def test_once_does_not_take_the_place_of_a_grant_for_the_run(world):
    probe = world.probe(flags=NO_ASK)
    [run] = world.listing("ps")
    for_run, _ = put_grant(world, scope="run", run=run["id"], method="AddGrant")
    put_grant(world, scope="once", run=run["id"], seconds=1, method="AddGrant")
    wait_for(lambda: "once" not in [grant["scope"] for grant in world.listing("grants")], "the once to end")
    assert (held(world), probe.cat(world.taxes)) == ([for_run], TAXES)


def test_deny_in_place_of_an_exec_grant_names_the_run_that_keeps_it(world):
    world.grant("exec", world.sibling)
    world.probe()
    [run] = world.listing("ps")
    assert run["id"] in world.askfirst("grant", AGENT, "exec", world.sibling, *DENY).err


def test_notes_say_what_was_replaced_and_what_has_no_effect(world):
    assert put_grant(world, "deny") == ("1", [], [])
    assert put_grant(world) == ("2", [], ["grant 2 replaces grant 1, an earlier deny"])
    assert put_grant(world) == ("2", [], ["that has no effect: grant 2 already allows it"])
    assert put_grant(world, seconds=3600) == (
        "3", [], ["grant 3 has no effect while grant 2 allows the same for longer"])


def test_command_prints_the_notes(world):
    def said(*flags):
        return world.askfirst("grant", AGENT, "read", world.documents, *flags).err

    assert said(*DENY) == ""
    assert "replaces grant 1" in said()
    assert "no effect" in said()
    assert "no effect" in said(*HOUR)


def test_grant_with_a_damaged_verdict_denies_and_can_be_revoked(world):
    grant = world.grant("read", world.documents)
    with contextlib.closing(sqlite3.connect(world.state / "askfirst.db")) as database, database:
        database.execute("UPDATE grants SET verdict = 'junk'")
    world.run("cat", world.taxes, status=1)
    world.askfirst("revoke", grant)
    assert (held(world), revoked(world)) == ([], [grant])


@pytest.mark.parametrize("kind", ["read", "url"])
def test_junk_as_a_verdict_is_an_error(world, kind):
    world.start(*(["cat", world.taxes] if kind == "read" else ["env", "xdg-open", "https://example.com/"]))
    request = world.request(kind)
    with pytest.raises(GLib.Error, match="unknown verdict"):
        call(world, "Answer", "(sssa{sv})", request["id"], "yes", "run", {})
    assert (world.pending(), held(world)) == ([request], [])
    call(world, "Answer", "(sssa{sv})", request["id"], "deny", "run", {})
    assert world.pending() == []


def test_listings_have_their_released_keys_and_no_secrets(world):
    world.start("cat", world.taxes, env={"MY_TOKEN": "hush-hush"})
    world.request()
    [[run]], [[request]] = call(world, "ListRuns", "()"), call(world, "ListPending", "()")
    assert set(run) == {"id", "agent", "project", "command", "pid", "started", "withheld", "timeout"}
    assert set(request) >= {"id", "run", "agent", "project", "kind", "target", "path", "program", "parents", "summary",
                            "created", "expires"}
    assert "secrets" not in request
