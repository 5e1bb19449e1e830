"""askfirst's own commands, inside a run."""
import json
import re

import pytest

from harness import AGENT, TAXES, put
from harness.agent import agent_running, make_agent, results

NO_ASK = {"flags": ["--no-ask"]}
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def inside(world, *arguments, status=0, **options):
    return world.run("askfirst", *arguments, status=status, **options)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


# request

@pytest.mark.kernel
def test_allowed_request_spares_the_call_its_prompt(world):
    run = world.start("sh", "-ec", "askfirst request read ../../Documents --reason 'the figures'; cat ~/Documents/*")
    request = world.request("read", world.documents)
    assert request["reason"] == "the figures" and world.listing("grants") == []
    world.allow(request)
    assert run.finish().out == f"allow: {AGENT} may read the folder ~/Documents\n" + TAXES
    assert [entry["reason"] for entry in world.listing("log", "--event", "request")] == ["the figures"]


def test_denied_request_says_so_once_and_is_not_asked_again(world):
    make_agent(world)
    run = world.start(*agent_running(*["askfirst request net pypi.org"] * 2))
    request = world.request("net", "pypi.org")
    assert (request["reason"], request["subject"]) == (None, "command")
    world.askfirst("deny", request["id"], "--note", "it is vendored")
    for result in results(run):
        assert (result.status, result.out, result.err.count("it is vendored")) == (1, "", 1)


@pytest.mark.parametrize("kind, target", [
    ("write", "~/code/lib"), ("exec", "~/code/lib"), ("listen", "8080"), ("socket", "@some-service"),
    ("device", "gpu"), ("device", "char:10:229"), ("ssh", "git@example.test"), ("sign", "git"),
    ("net", "192.0.2.1:5432"), ("mask", "~/code/lib/.env"), ("write", "~/new/folder/file"),
])
def test_any_kind_can_be_requested(world, kind, target):
    put(world.sibling / ".env", "PASSWORD=hush-hush\n")
    run = world.start("askfirst", "request", kind, target)
    world.allow(world.request(kind))
    assert run.finish().out.startswith("allow: ")


def test_secret_can_be_requested_only_where_it_is_bound(world):
    put(world.config / f"{AGENT}.ini", "[ask]\nsecret = API_TOKEN@api.example.test\n")
    options = {"env": {"API_TOKEN": TOKEN}}
    for unbound in "API_TOKEN@other.example.test", "git@other.example.test", "npm@other.example.test":
        assert "denied by a rule" in inside(world, "request", "secret", unbound, status=1, **options).err

    run = world.start("askfirst", "request", "secret", "API_TOKEN@api.example.test", **options)
    world.allow(world.request("secret", "API_TOKEN@api.example.test"))
    run.finish()


@pytest.mark.parametrize("kind, target, expected", [
    ("read", "~", "too broad"), ("write", "/", "denied by a rule"),
    ("read", "~/.local/state/askfirst", "no grant can lift"), ("write", "~/.config/askfirst/x.ini", "no grant"),
    ("net", "*", "is a pattern"), ("net", "*.com", "is a pattern"), ("net", "0.0.0.0/0", "is a pattern"),
    ("listen", "*", "is a pattern"), ("listen", "many", "many"), ("read", "/x" * 3000, "longer than"),
])
def test_what_no_call_could_ask_for_gets_no_prompt(world, kind, target, expected):
    assert expected in inside(world, "request", kind, target, status=1).err


def test_a_guarded_file_is_asked_for_by_writing_it(world):
    hook = put(world.project / ".git/hooks/pre-commit", "#!/bin/sh\n")
    assert "the user is shown the change" in inside(world, "request", "write", hook, status=1).err

    run = world.start("sh", "-c", f"echo true >> {hook}")
    world.allow(world.request("write", hook))
    run.finish()
    assert hook.read_text() == "#!/bin/sh\ntrue\n"


def test_request_that_needs_no_answer(world):
    assert inside(world, "request", "write", "hello.txt").out.startswith("allow: ")
    assert "--no-ask" in inside(world, "request", "read", world.taxes, status=1, **NO_ASK).err
    assert "TARGET is missing" in inside(world, "request", "read", status=2).err
    inside(world, "request", "everything", "x", status=2)
    assert world.listing("grants") == []


def test_reason_is_cut_scrubbed_and_not_obeyed(world):
    reason = "\033[2Jfirst\nsecond " + "x" * 270 + f" {TOKEN} " + "é" * 60000
    world.start("askfirst", "request", "net", "pypi.org", "--reason", reason)
    shown = world.request()["reason"]
    assert len(shown) == 301 and shown.endswith("é…") and TOKEN[4:10] not in shown
    table = world.askfirst("pending").out
    assert "\033" not in table and len(table.splitlines()) == 2 and "second" in table


def test_request_is_withdrawn_when_its_caller_ends(world):
    shell = world.start("sh")
    shell.send("askfirst request net pypi.org &\n")
    world.request()
    shell.send("kill $!\n")
    world.wait_until_settled()
    assert world.listing("grants") == []


def test_flood_meets_the_limits_on_requests(world):
    world.may_ask = True
    same = world.start("sh", "-c", "for i in $(seq 20); do askfirst request net pypi.org --reason $i & done; wait")
    world.deny(world.request())
    assert same.finish().err.count("denied by the user") == 20

    said = world.run("sh", "-c", "for i in $(seq 270); do askfirst request net h$i.example.test; done; true",
                     timeout=0.001).err
    asked = len(world.listing("log", "--event", "request")) - 1
    assert asked < 270 and said.count("too many requests") == 270 - asked


# why

def test_why_answers_for_this_run_and_changes_nothing(world):
    world.grant("net", "pypi.org")
    script = f"""askfirst why read ~/Documents --json; askfirst why {AGENT} read ~/code/lib --json --project .
                 askfirst why net pypi.org:443 --json; askfirst why write ~/.config/askfirst --json
                 askfirst why env MY_SECRET --json; askfirst why env HOME --json"""
    flag, other, host, own, secret, home = records(world.sh(script, flags=["--read", world.documents],
                                                            env={"MY_SECRET": "hunter2-hunter2"}))
    assert (flag["verdict"], flag["origin"]) == ("allow", "--read")
    assert other == world.why("read", world.sibling) and other["verdict"] == "ask"
    assert host == world.why("net", "pypi.org:443") and host["verdict"] == "allow"
    assert [each["verdict"] for each in (own, secret, home)] == ["deny", "deny", "allow"]
    assert {entry["event"] for entry in world.listing("log")} == {"grant", "start", "end"}


def test_why_knows_what_the_agent_made_in_an_earlier_run(world):
    name = world.scratch_name("/tmp")
    world.sh(f"touch {name}")
    assert inside(world, "why", "write", name).out.startswith("allow: ")
    assert inside(world, "why", "write", name, agent="other").out.startswith("ask: ")


def test_why_is_only_about_this_run(world):
    assert "another terminal" in inside(world, "why", "other", "read", "/usr", status=1).err
    assert "another terminal" in inside(world, "why", "read", "/usr", "--project", world.sibling, status=1).err


# status

def test_status_lists_what_is_allowed_and_what_was_denied(world):
    world.grant("net", "pypi.org")
    run = world.start("sh", "-c", "cat ~/Documents/taxes.txt; askfirst status --json > status.json; askfirst status")
    world.askfirst("deny", world.request()["id"], "--note", "not that")
    text = run.finish().out
    assert re.search(r"(?s)Allowed.*write: [^\n]*~/code/proj.*net: [^\n]*pypi.org.*Never allowed.*~/Documents", text)
    assert 'read ~/Documents/taxes.txt: denied by the user, with the note "not that"' in text

    first, *rest = records((world.project / "status.json").read_text())
    assert (first["type"], first["agent"], first["project"]) == ("run", AGENT, str(world.project))
    assert [(each["target"], each["note"], each["count"]) for each in rest if each["type"] == "denial"] == [
        (str(world.taxes), "not that", 1)]


def test_command_is_not_told_that_it_has_what_is_the_agents(world):
    login = put(world.home / ".tester/login.json")
    make_agent(world, f"[private]\nread = {login}\n")
    status, why, request = results(world.start(*agent_running(
        "askfirst status --json", f"askfirst why read {login}", f"askfirst request read {login}")))
    assert [each["verdict"] for each in records(status.out) if each["target"] == str(login)] == ["deny"]
    assert why.out.startswith("deny: ") and request.status == 1
    assert inside(world, "why", "read", login).out.startswith("allow: ")
    own = records(inside(world, "status", "--json").out)
    assert [each["verdict"] for each in own if each["target"] == str(login)] == ["allow"]


# The other commands

def test_other_commands_belong_in_another_terminal(world):
    names = set(re.findall(r"^  ([a-z]+)  ", world.askfirst("--help").out, re.M))
    names -= {"run", "doctor", "status", "why", "request", "checkpoint"}  # The first two have words of their own.
    assert {"allow", "grant", "trust"} < names
    for result in results(world.start(*agent_running(*(["askfirst", name] for name in names)))):
        assert (result.status, result.out) == (1, "") and "belongs in another terminal" in result.err

    assert "another terminal" in inside(world, "grant", AGENT, "read", world.documents, status=1).err
    assert world.listing("grants") == []
    assert "--scope" in inside(world, "allow", "--help").out


@pytest.mark.parametrize("arguments", [["status"], ["request", "net", "pypi.org"]])
def test_outside_a_run_they_say_so_whatever_the_environment_says(world, arguments):
    assert "only inside a run" in world.askfirst(*arguments, status=1, env={"ASKFIRST_RUN": "1"}).err


def test_agents_commands_find_askfirst_though_it_is_not_on_the_users_path(world):
    make_agent(world)
    [result] = results(world.start(*agent_running("askfirst status"), env={"PATH": "/usr/bin:/bin"}))
    assert result.out.startswith(f"This is a command of {AGENT}")
