"""The commands' output, which scripts depend on."""
import re
from datetime import datetime, timedelta, timezone

import pytest

from harness import AGENT, is_alive, put

COMMANDS = ["run", "pending", "allow", "deny", "grant", "grants", "revoke", "why", "log", "ps", "stop", "doctor"]


def test_version(world):
    assert re.fullmatch(r"askfirst \d+\.\d+\S*\n", world.askfirst("--version").out)


def test_help_covers_every_command_and_needs_no_daemon(world):
    overview = world.askfirst("--help").out
    for command in COMMANDS:
        assert re.search(rf"\b{command}\b", overview)
        assert f"askfirst {command}" in world.askfirst(command, "--help").out
    assert world.daemon_pid() is None


@pytest.mark.parametrize("command", ["pending", "grants", "log", "ps"])
def test_empty_listing_has_no_json_lines(world, command):
    assert world.askfirst(command, "--json") == (0, "", "")


def test_pending(world):
    world.start("cat", world.taxes)
    request = world.request()
    assert all(isinstance(request[field], str) for field in ["id", "agent", "project", "kind", "target", "program"])
    row = world.askfirst("pending").out.splitlines()[-1]
    assert all(word in row for word in [request["id"], AGENT, "read", "Documents"])


def test_log_records_each_decision(world):
    for answer, status in (world.allow, 0), (world.deny, 1):
        run = world.start("cat", world.taxes)
        answer(world.request())
        run.finish(status)
    world.run("cat", world.key, flags=["--no-ask"], agent="other", status=1)

    log = world.listing("log")
    assert all(datetime.fromisoformat(entry["time"]).tzinfo for entry in log)
    decisions = [entry for entry in log if entry["event"] in ("answer", "denial")]
    assert [(entry["agent"], entry["kind"], entry["target"], entry["verdict"]) for entry in decisions] == [
        (AGENT, "read", str(world.documents), "allow"),
        (AGENT, "read", str(world.documents), "deny"),
        (AGENT, "read", str(world.taxes), "deny"),
        ("other", "read", str(world.key), "deny"),
    ]
    assert len({entry["run"] for entry in decisions}) == 3
    assert world.listing("log", "--agent", "other") == [entry for entry in log if entry["agent"] == "other"]


def test_grants(world):
    lasting = world.grant("read", "~/Documents")
    timed = world.grant("write", "../lib", "--project", ".", "--for", "30m", "--deny", agent="other")
    first, second = world.listing("grants")
    assert isinstance(first["id"], str)
    assert first.items() >= {"id": lasting, "agent": AGENT, "kind": "read", "target": str(world.documents),
                             "scope": "always", "verdict": "allow", "project": None, "expires": None}.items()
    assert second.items() >= {"id": timed, "agent": "other", "kind": "write", "target": str(world.sibling),
                              "scope": "project", "verdict": "deny", "project": str(world.project)}.items()
    left = datetime.fromisoformat(second["expires"]) - datetime.now(timezone.utc)
    assert timedelta(minutes=28) < left <= timedelta(minutes=30)

    assert world.listing("grants", "--agent", "other") == [second]
    row = world.askfirst("grants", "--agent", AGENT).out.splitlines()[-1]
    assert all(word in row for word in [lasting, AGENT, "read", "Documents"])


def test_revoke_removes_one_grant_and_its_id_is_not_reused(world):
    kept, revoked = world.grant("read", world.documents), world.grant("read", world.sibling)
    world.askfirst("revoke", revoked)
    assert [grant["id"] for grant in world.listing("grants")] == [kept]
    assert world.grant("write", world.sibling) != revoked


def test_why_gives_the_verdict_and_its_source(world):
    def why(kind, target, *flags):
        [answer] = world.listing("why", AGENT, kind, target, *flags)
        return answer["verdict"]

    assert why("read", world.taxes) == "ask"
    assert why("exec", "/usr/bin/env") == "allow"
    assert why("write", world.project / "hello.txt", "--project", world.project) == "allow"
    assert why("write", world.project / "hello.txt", "--project", world.sibling) == "ask"

    grant = world.grant("write", world.home)
    world.grant("read", world.sibling, "--deny")
    assert why("read", world.taxes) == "allow"
    assert why("read", world.key) == "ask"
    assert why("read", world.sibling / "hello.txt") == why("read", world.state) == "deny"
    assert re.search(rf"allow.*grant {grant}\b", world.askfirst("why", AGENT, "read", world.taxes).out, re.DOTALL)


def test_ps_lists_live_runs(world):
    probe = world.probe()
    [run] = world.listing("ps")
    assert isinstance(run["id"], str)
    assert (run["agent"], run["project"], run["pid"]) == (AGENT, str(world.project), probe.pid)
    assert run["id"] in world.askfirst("ps").out
    probe.finish()
    assert world.listing("ps") == []


def test_stop_ends_one_run_and_its_requests(world):
    bystander = world.probe(agent="other")
    run = world.start("sh", "-c", "trap '' TERM; sleep 300 & echo $!; cat ~/Documents/taxes.txt")
    child = int(run.expect(r"\d+\n")[0])
    world.request()
    [identifier] = [live["id"] for live in world.listing("ps") if live["agent"] == AGENT]

    world.askfirst("stop", identifier)
    assert not is_alive(child)
    assert run.finish(None).status != 0
    assert world.pending() == []
    assert bystander.cat("hello.txt") == "hello\n"


def test_doctor(world):
    assert "Landlock" in world.askfirst("doctor").out
    assert any("landlock" in str(check).lower() for check in world.listing("doctor"))


def test_doctor_fails_without_landlock(world):
    assert "Landlock" in world.askfirst("doctor", env={"ASKFIRST_LANDLOCK_ABI": "0"}, status=1).out


def test_doctor_says_what_an_older_kernel_lacks(world):
    checks = world.listing("doctor", env={"ASKFIRST_LANDLOCK_ABI": "2"})
    assert {"truncation", "signals", "datagrams"} <= {check["check"] for check in checks}


def test_doctor_inside_a_run_says_only_that(world):
    [_, line] = world.run(world.program, "doctor", status=1).out.splitlines()
    assert "runs do not nest" in line


def test_hostile_name_is_shown_not_obeyed(world):
    folder = world.home / 'a"\\\n\x1b[2J\u202eb'
    run = world.start("cat", put(folder / "file", "text"))
    request = world.request("read", folder)
    tables = world.askfirst("pending").out
    world.allow(request, "always")
    tables += world.askfirst("grants").out
    assert run.finish().out == "text"
    assert tables.count("[2J") == 2
    assert not {"\x1b", "\u202e"} & set(tables)


def test_name_that_is_not_utf8_can_be_granted(world):
    path = put(world.home / "caf\udce9/file", "text")
    run = world.start("cat", path)
    world.allow(world.request("read"), "always")
    assert run.finish().out == world.run("cat", path).out == "text"
    world.askfirst("grants", "--json").out.encode("utf-8", "strict")
