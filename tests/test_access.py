"""askfirst access and askfirst runs."""
import signal

from harness import AGENT, put, wait_for
from harness.process import Terminal


def rows(world, *flags, agent=AGENT):
    return world.listing("access", agent, *flags)


def by_grant(world, *flags):
    return {row["grant"]: row for row in rows(world, *flags) if row["grant"]}


def who(world, target, *flags):
    return {(row["agent"], row["verdict"], row["target"], row["project"])
            for row in world.listing("access", "--to", target, *flags)}


def test_profile_and_grants_are_listed_together_with_the_risky_first(world):
    plain = world.grant("read", world.documents, agent="claude")
    key = world.grant("read", world.key, agent="claude")
    home = world.grant("write", world.home, agent="claude")
    world.grant("net", "example.org", agent="codex")

    listed = rows(world, agent="claude")
    assert [row["grant"] for row in listed[:2]] == [key, home]
    assert "passwords or keys" in listed[0]["warning"] and listed[1]["warning"]
    found = {(row["kind"], row["target"]): row for row in listed}
    assert found["read", str(world.documents)]["source"] == f"grant {plain}"
    assert found["read", str(world.documents)]["warning"] is None
    assert found["net", "api.anthropic.com:443"]["verdict"] == "allow"
    assert "claude.ini:" in found["net", "api.anthropic.com:443"]["source"]
    assert found["env", "ANTHROPIC_API_KEY"]["only_for"] == "agent"
    assert found["write", str(world.project)]["source"] == "the project"
    assert found["read", str(world.state)]["verdict"] == "deny"
    assert ("net", "example.org") not in found


def test_a_terminal_is_spared_the_common_rules(world):
    world.grant("read", world.documents)
    terminal = world.spawn(world.program, "access", AGENT, kind=Terminal)
    shown = terminal.finish().out
    assert "~/Documents" in shown and "--all lists them" in shown and "base.ini" not in shown
    assert "base.ini" in world.askfirst("access", AGENT).out


def test_a_project_has_its_own_rules_and_grants(world):
    put(world.sibling / ".askfirst", "[deny]\nread = ./secrets\n")
    here = world.grant("net", "here.example.org", "--project", world.project)
    there = world.grant("net", "there.example.org", "--project", world.sibling)
    everywhere = world.grant("net", "example.org")

    assert by_grant(world).keys() == {here, there, everywhere}
    assert by_grant(world, "--project", world.sibling).keys() == {there, everywhere}
    [denied] = [row for row in rows(world, "--project", world.sibling) if row["target"].endswith("lib/secrets")]
    assert (denied["verdict"], denied["source"]) == ("deny", f"{world.sibling}/.askfirst:2")


def test_a_quiet_deny_that_a_grant_lifts_is_listed_as_why_gives_it(world):
    def row():
        [found] = [each for each in rows(world, agent="claude") if each["target"] == "raw.githubusercontent.com"]
        return found["verdict"], found["overruled_by"]

    assert row() == ("deny", None)
    grant = world.grant("net", "*.githubusercontent.com", agent="claude")
    assert world.why("net", "raw.githubusercontent.com", agent="claude")["verdict"] == "allow"
    assert row() == ("allow", f"grant {grant}")


def test_redundant_and_overruled_grants_are_marked(world):
    folder = world.grant("write", world.documents)
    brief = world.grant("net", "*.example.org", "--for", "1h")
    local = world.grant("net", "example.com", "--project", world.project)
    deny = world.grant("read", world.sibling, "--deny")
    redundant = {
        world.grant("read", world.taxes, "--project", world.project): f"grant {folder}",
        world.grant("read", world.documents): f"grant {folder}",
        world.grant("net", "a.example.org", "--for", "5m"): f"grant {brief}",
        world.grant("net", "example.com:443", "--project", world.project): f"grant {local}",
        world.grant("write", world.sibling / "hello.txt", "--deny"): f"grant {deny}",
        world.grant("read", world.project / "hello.txt", "--project", world.project): "the project",
    }
    # Each of these outlasts what covers it, holds in more projects, or lifts a guard.
    world.grant("net", "b.example.org")
    world.grant("net", "example.com:80")
    world.grant("read", world.project / "hello.txt", "--for", "1m")
    world.grant("read", put(world.documents / ".env", "TOKEN=x\n"))
    overruled = world.grant("read", world.sibling / "hello.txt")

    listed = by_grant(world)
    assert {grant: row["covered_by"] for grant, row in listed.items() if row["covered_by"]} == redundant
    assert [grant for grant, row in listed.items() if row["overruled_by"]] == [overruled]
    assert listed[overruled]["verdict"] == "deny"


def test_who_can_read_a_key(world):
    key = str(world.key)
    world.grant("read", world.home, agent="wide")
    world.grant("read", world.key, "--project", world.project, agent="named")
    world.grant("read", world.key.parent, "--deny", agent="barred")
    put(world.config / "written.ini", "[allow]\nread = ~/.ssh/id_ed25519\n")

    assert who(world, "~/.ssh/id_ed25519") == {
        ("named", "allow", key, str(world.project)), ("written", "allow", key, None), ("named", "ask", key, None),
        ("wide", "ask", key, None), (None, "ask", key, None), ("barred", "deny", key, None)}
    assert ("named", "allow", key, str(world.project)) in who(world, world.key.parent)
    assert not any(row[1] == "allow" for row in who(world, world.key, "--kind", "write"))
    assert world.sh("cat ~/.ssh/id_ed25519", agent="named")


def test_who_can_reach_one_port_of_a_host(world):
    world.grant("net", "*.anthropic.com:8443")
    allowed = {row for row in who(world, "api.anthropic.com") if row[1] == "allow"}
    assert {("claude", "allow", "api.anthropic.com:443", None),
            (AGENT, "allow", "api.anthropic.com:8443", None)} <= allowed
    assert not any(row[0] in ("codex", None) for row in allowed)


def test_who_can_includes_a_live_runs_grant_and_the_files_own_project(world):
    run = world.start("sh", "-c", "cat ../lib/hello.txt; sleep 1000")
    world.allow(world.request("read", world.sibling))
    run.expect("hello")

    allowed = [row for row in world.listing("access", "--to", "../lib/hello.txt") if row["verdict"] == "allow"]
    assert [(row["agent"], row["project"], bool(row["run"])) for row in allowed] == [
        (AGENT, str(world.project), True), (None, str(world.sibling), False)]


def test_wrong_usage_of_access(world):
    for arguments in [], [AGENT, "--to", "x.org"], [AGENT, "--kind", "read"], ["--to", "/", "--kind", "eat"], ["a b"]:
        world.askfirst("access", *arguments, status=2)


def test_runs_are_listed_newest_first_with_their_counts(world):
    world.sh("echo new > new.txt; rm hello.txt")
    world.sh("cat ~/Documents/taxes.txt ~/Documents/taxes.txt ~/.ssh/id_ed25519 || true", flags=["--no-ask"],
             cwd=world.sibling)
    world.start("sh", "-c", "echo ready; sleep 1000").expect("ready")

    live, denied, changed = world.listing("runs")
    assert [(run["state"], run["changes"], run["denials"]) for run in (live, denied, changed)] == [
        ("live", 0, 0), ("ended", 0, 2), ("ended", 2, 0)]
    assert (changed["agent"], changed["project"]) == (AGENT, str(world.project))
    assert changed["started"] < changed["ended"] and "new.txt" in changed["command"]
    assert world.listing("runs", "--project", world.sibling) == [denied]
    assert world.listing("runs", "--last", 1) == [live]

    world.askfirst("undo", changed["run"])
    assert world.listing("runs")[2]["changes"] == 0


def test_a_run_that_meets_a_new_daemon_is_listed_once(world):
    world.start("sh", "-c", "echo ready; sleep 1000").expect("ready")
    wait_for(lambda: world.listing("log", "--event", "start"), "the start")
    world.stop_daemon(signal.SIGKILL)
    wait_for(lambda: len(world.listing("log", "--event", "start")) == 2, "the second start")
    assert [run["state"] for run in world.listing("runs")] == ["live"]


def test_runs_of_an_encrypted_log(world):
    key = world.home / "log.key"
    world.askfirst("log", "--encrypt", "--key", key)
    world.sh("cat ~/Documents/taxes.txt || true", flags=["--no-ask"])

    [opened] = world.listing("runs", "--key", key, "--project", world.project)
    assert (opened["project"], opened["denials"]) == (str(world.project), 1)
    shut = world.askfirst("runs")
    assert "(encrypted)" in shut.out and opened["run"] in shut.out and "--key" in shut.err


def test_ask_that_neither_the_agent_nor_a_command_meets_is_not_listed(world):
    def verdicts(agent):
        login = str(world.home / ".claude/.credentials.json")
        return [row["verdict"] for row in world.listing("access", agent) if row["target"] == login]

    assert (verdicts("claude"), verdicts("codex")) == (["allow"], ["ask"])
