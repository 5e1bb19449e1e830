"""A request that got no answer, or the wrong one, can be allowed afterwards."""
import re

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.desktop import Desktop
from harness.network import HOST, V4
from harness.process import Terminal
from harness.windows import Windows


def missed(world):
    return world.listing("pending", "--missed")


def deny_reading(world, probe, path, scope=None):
    probe.begin("cat", path)
    request = world.request("read")
    world.deny(request, scope)
    assert probe.reply().text != path.read_text()
    return request


def reads(probe, path):
    probe.begin("cat", path)
    return probe.reply().text == path.read_text()


@pytest.mark.parametrize("timeout, outcome", [("0.2", "timeout"), (None, "nobody")])
def test_unanswered_request_is_listed_and_can_be_allowed_in_the_live_run(world, timeout, outcome):
    world.may_ask = True
    probe = world.probe(timeout=timeout)
    assert not reads(probe, world.taxes) and not reads(probe, world.taxes)
    [request] = missed(world)
    assert (request["outcome"], request["run_state"], request["target"]) == (outcome, "live", str(world.documents))
    assert world.pending() == []

    world.allow(request)
    assert reads(probe, world.taxes)
    assert missed(world) == []
    assert [grant["scope"] for grant in world.listing("grants")] == ["run"]


@pytest.mark.parametrize("scope", ["once", "run", "project", "always"])
def test_denied_request_can_be_allowed_in_the_live_run(world, scope):
    probe = world.probe()
    request = deny_reading(world, probe, world.taxes, scope)
    assert [(entry["id"], entry["outcome"]) for entry in missed(world)] == [(request["id"], "denied")]

    said = world.askfirst("allow", request["id"], "--scope", "run" if scope == "once" else scope).err
    assert "Deny is taken back" in said
    assert reads(probe, world.taxes)
    assert [grant["verdict"] for grant in world.listing("grants")] == ["allow"]


@pytest.mark.parametrize("scope, options", [
    ("always", []), ("always", ["--scope", "project"]), ("project", []), ("always", ["--scope", "always", "--narrow"])])
def test_late_allow_leaves_a_lasting_deny_that_reaches_further(world, scope, options):
    probe = world.probe()
    request = deny_reading(world, probe, world.taxes, scope)
    [deny] = world.listing("grants")

    assert f"askfirst revoke {deny['id']}" in world.askfirst("allow", request["id"], *options, status=1).err
    assert [grant["id"] for grant in world.listing("grants")] == [deny["id"]]
    assert not reads(probe, world.taxes)

    world.askfirst("revoke", deny["id"])
    world.askfirst("allow", request["id"], *options)
    assert reads(probe, world.taxes)


def test_request_of_an_ended_run_needs_a_lasting_scope(world):
    world.run("cat", world.taxes, timeout=None, status=1)
    [request] = wait_for(lambda: [entry for entry in missed(world) if entry["run_state"] == "ended"], "the run's end")
    assert "--scope project" in world.askfirst("allow", request["id"], status=1).err
    assert world.listing("grants") == []

    world.allow(request, "project")
    assert world.run("cat", world.taxes).out == TAXES


@pytest.mark.parametrize("name, label", [("Documents/taxes.txt", "just"), ("Documents/taxes.txt", "all"),
                                         ("notes.txt", "it")])
def test_command_that_pending_gives_for_an_ended_run_works(world, name, label):
    file = put(world.home / name, "text\n")
    world.run("cat", file, timeout=None, status=1)
    wait_for(lambda: [entry for entry in missed(world) if entry["run_state"] == "ended"], "the run's end")

    listing = world.askfirst("pending", "--missed", kind=Terminal).out
    world.askfirst(*re.search(f"To allow {label}.*: askfirst (.*)", listing)[1].split())
    assert world.run("cat", file).out == "text\n"


def test_line_of_a_run_that_cannot_ask_names_the_ways_forward(world):
    line = world.run("cat", world.taxes, timeout=None, status=1).err.splitlines()[0]
    assert "askfirst watch" in line and "--timeout" in line
    world.host(line.partition("to allow it: ")[2])
    assert world.run("cat", world.taxes, timeout=None).out == TAXES


def test_every_request_that_nobody_could_be_asked_about_is_listed(world):
    files = [put(world.home / f"folder{number}/file") for number in range(5)]
    world.run("cat", *files, timeout=None, status=1)
    assert [request["target"] for request in missed(world)] == [str(file.parent) for file in files]


def test_missed_secret_file_can_be_allowed_masked(world):
    dotenv = put(world.project / ".env", "PASSWORD=hush-hush\n")
    probe = world.probe()
    world.askfirst("allow", deny_reading(world, probe, dotenv)["id"], "--masked")
    probe.begin("cat", dotenv)
    text = probe.reply().text
    assert text.startswith("PASSWORD=") and "hush" not in text


def test_refused_change_to_a_guarded_file_can_be_allowed_for_the_run(world):
    hook = put(world.project / ".git/hooks/pre-commit", "old\n")
    shell = world.start("sh")
    script = "echo new > hook; mv hook .git/hooks/pre-commit; echo status $?\n"
    shell.send(script)
    request = world.request("write")
    world.deny(request)
    shell.expect("status 1")

    assert "--scope run" in world.askfirst("allow", request["id"], "--scope", "once", status=1).err
    world.allow(request)
    shell.send(script)
    shell.expect("status 0")
    assert hook.read_text() == "new\n"


@pytest.mark.parametrize("kind, target", [("read", "Documents"), ("read", "Documents/taxes.txt"), ("write", "")])
def test_grant_lifts_a_deny_answer_so_that_why_and_the_run_agree(world, kind, target):
    probe = world.probe()
    deny_reading(world, probe, world.taxes)
    world.grant(kind, world.home / target)
    assert world.why("read", world.taxes)["verdict"] == "allow"
    assert reads(probe, world.taxes)


@pytest.mark.parametrize("way", ["allow", "grant"])
def test_denied_host_can_be_reached_afterwards(world, network, way):
    network.serve((V4, 80))
    run = world.interpreter()
    run.begin(f"attempt(reach, ({HOST!r}, 80))")
    request = world.request("net")
    world.deny(request)
    assert run.reply() != "ok"

    if way == "allow":
        world.allow(request)
    else:
        world.grant("net", "*.example.com")
    assert run(f"attempt(reach, ({HOST!r}, 80))") == "ok"
    assert missed(world) == []


def test_deny_of_a_profile_still_holds(world):
    put(world.config / f"{AGENT}.ini", "[deny]\nread = ~/Documents/taxes.txt\n")
    letter = put(world.documents / "letter.txt", "dear\n")
    probe = world.probe()
    world.allow(deny_reading(world, probe, letter))
    assert reads(probe, letter) and not reads(probe, world.taxes)


def test_grant_for_something_else_lifts_nothing(world):
    probe = world.probe()
    deny_reading(world, probe, world.taxes)
    world.grant("read", world.sibling)
    world.grant("read", world.documents, agent="other")
    world.grant("read", world.documents, "--project", world.sibling)
    assert not reads(probe, world.taxes)
    assert len(missed(world)) == 1


@pytest.mark.parametrize("scope", ["run", "always"])
def test_deny_that_was_made_with_grant_still_holds(world, scope):
    probe = world.probe()
    request = deny_reading(world, probe, world.taxes, scope)
    deny = world.grant("read", world.documents, "--deny")
    assert f"askfirst revoke {deny}" in world.askfirst("allow", request["id"], status=1).err
    world.grant("read", world.taxes)
    assert not reads(probe, world.taxes)

    world.askfirst("revoke", deny)
    assert reads(probe, world.taxes)


def test_pending_mentions_missed_requests_only_on_a_terminal(world):
    world.run("cat", world.taxes, timeout=None, status=1)
    assert "pending --missed" in world.askfirst("pending", kind=Terminal).out
    assert "missed" not in world.askfirst("pending").out
    assert AGENT in world.askfirst("pending", "--missed").out


def test_window_opens_on_a_missed_request_and_allows_it(world):
    world.may_ask = True
    probe = world.probe(timeout="0.2")
    assert not reads(probe, world.taxes)

    with Windows(world, Desktop(world, dunst=False)) as windows:
        world.spawn(world.program, "settings")
        settings = windows.find("Agent Permissions")
        settings.wait_for_text("No answer came in time")
        settings.click("Allow…", row="~/Documents")
        dialog = windows.find("Allow It Now")
        dialog.wait_for_text("read the file ~/Documents/taxes.txt, until this run ends")
        assert world.listing("grants") == []

        dialog.click("Allow")
        settings.wait_for_text("No Waiting Requests")
    assert reads(probe, world.taxes)
