"""What the log records, and how to find it again."""
import os
import signal
import sqlite3
import stat
from contextlib import closing
from datetime import date, timedelta

import pytest

from harness import AGENT, TAXES, put, wait_for

NO_ASK = ["--no-ask"]
TOKEN = "ghp" + "_0123456789abcdefABCDEF0123456789abcd"  # in pieces, for secret scanners


def events(world, event, *fields):
    return [tuple(entry[field] for field in fields) for entry in world.listing("log", "--event", event)]


def sql(world, statement):
    with closing(sqlite3.connect(world.state / "askfirst.db")) as database, database:
        return database.execute(statement).fetchall()


def deny_many(world, count):
    """Adds `count` denials, a start and an end to the log."""
    files = [put(world.home / f"folder{number}/file") for number in range(count)]
    world.run("cat", *files, flags=NO_ASK, status=1)
    wait_for(lambda: not world.listing("ps"), "the run to end")


# Events


def test_story_of_a_grant(world):
    run = world.start("cat", world.taxes, world.taxes)
    request = world.request()
    world.allow(request, "project")
    run.finish()
    [grant] = world.listing("grants")
    world.askfirst("revoke", grant["id"])

    log = world.listing("log")
    assert [entry["event"] for entry in log] == ["start", "request", "grant", "answer", "use", "end", "revoke"]
    start, asked, granted, answer, use, _, revoke = log
    assert {(entry["agent"], entry["project"]) for entry in log} == {(AGENT, str(world.project))}
    assert {entry["run"] for entry in log[:-1]} == {request["run"]}
    assert start["command"] == f"cat {world.taxes} {world.taxes}"
    assert (asked["target"], asked["path"]) == (str(world.documents), str(world.taxes))
    assert asked["request"] == answer["request"] == request["id"]
    assert (answer["verdict"], answer["scope"], answer["by"]) == ("allow", "project", "command")
    assert {entry["grant"] for entry in (granted, answer, use, revoke)} == {grant["id"]}
    assert (use["kind"], use["target"], os.path.basename(use["program"])) == ("read", str(world.taxes), "cat")
    assert f"cat {world.taxes}" in world.askfirst("log").out


def test_first_use_of_each_grant_in_each_run(world, mode):
    read, write = world.grant("read", world.documents), world.grant("write", world.sibling)
    world.grant("read", put(world.home / "idle/file"))
    for _ in range(2):
        probe = world.probe(mode)
        for _ in range(3):
            assert probe.cat(world.taxes) == TAXES
            assert probe.attempt("append", world.sibling / "hello.txt", "x") == "ok"
            assert probe.cat("hello.txt") == "hello\n"
        probe.finish()
    assert events(world, "use", "grant", "kind") == [(read, "read"), (write, "write")] * 2


def test_use_of_a_host(world, network):
    network.serve(("127.0.0.1", 8080))
    grant = world.grant("net", "127.0.0.1:8080")
    run = world.interpreter()
    assert run("reach(('127.0.0.1', 8080))") == "ok"
    run.finish()
    assert events(world, "use", "grant", "kind", "target") == [(grant, "net", "localhost:8080")]


def test_who_denied(world):
    world.may_ask = True
    world.run("cat", world.taxes, timeout=1, status=1)
    world.run("cat", world.taxes, timeout=None, status=1)
    grant = world.grant("read", world.documents, "--deny")
    world.run("cat", world.taxes, world.state / "askfirst.db", status=1)
    assert events(world, "answer", "by", "verdict") == [("timeout", "deny")]
    assert events(world, "denial", "by", "grant") == [("timeout", None), ("nobody", None), ("rule", grant),
                                                      ("protected", None)]
    assert world.listing("grants")[0]["used"]


@pytest.mark.parametrize("options", [{"flags": NO_ASK}, {"timeout": None}], ids=["no-ask", "nobody"])
def test_repeats_are_counted(world, options):
    world.python("""if True:
        import contextlib, sys
        for _ in range(5000):
            with contextlib.suppress(PermissionError):
                open(sys.argv[1])
        """, world.taxes, **options)
    counts = [count for count, in events(world, "denial", "count")]
    assert sum(counts) == 5000
    assert len(counts) <= 4


def test_grant_holds_at_once_after_nobody_could_be_asked(world):
    probe = world.probe(timeout=None)
    assert probe.cat(world.taxes) == "EACCES"
    world.grant("read", world.documents)
    assert probe.cat(world.taxes) == TAXES


# Finding


def test_filters(world):
    world.grant("read", world.documents)
    for agent, project in (AGENT, world.project), ("other", world.project), (AGENT, world.sibling):
        world.sh("cat ~/Documents/taxes.txt ~/.ssh/id_ed25519 || touch ~/Documents/new || true", flags=NO_ASK,
                 agent=agent, cwd=project)
    log = world.listing("log")
    filters = [{"agent": "other"}, {"project": str(world.sibling)}, {"run": log[-1]["run"]}, {"kind": "write"},
               {"verdict": "allow"}, {"event": "use"}, {"agent": AGENT, "kind": "read", "verdict": "deny"},
               {"run": log[-1]["run"], "verdict": "deny"}]
    for wanted in filters:
        flags = [f"--{key}={value}" for key, value in wanted.items()]
        expected = [entry for entry in log if entry.items() >= wanted.items()]
        assert 0 < len(expected) < len(log)
        assert world.listing("log", *flags) == expected
        assert world.listing("log", *flags, "--last", 2) == expected[-2:]
    assert world.listing("log", "--agent", "other", "--project", "../lib") == []

    world.remove(world.sibling)
    assert world.listing("log", "--project", "../lib") == [e for e in log if e["project"] == str(world.sibling)]


def test_since(world):
    world.run("true")
    world.run("true")
    log = world.listing("log")
    for when in "2h", "yesterday", "2020-01-01", "2020-01-01 12:30":
        assert world.listing("log", "--since", when) == log
    assert world.listing("log", "--since", log[2]["time"]) == log[2:]
    assert world.listing("log", "--since", log[2]["time"], "--event", "end") == log[3:]
    assert world.listing("log", "--since", date.today() + timedelta(days=2)) == []


def test_long_log_is_listed_whole(world):
    deny_many(world, 598)
    log = world.listing("log")
    assert [entry["id"] for entry in log] == [str(number) for number in range(1, 601)]
    assert world.listing("log", "--verdict", "deny") == log[1:-1]
    assert world.listing("log", "--last", 450) == log[-450:]
    assert len(world.askfirst("log").out.splitlines()) == 601
    assert world.spawn("sh", "-c", "askfirst log --json | head -n 1").finish().err == ""


def test_follow_prints_each_entry_once_and_outlasts_the_daemon(world):
    world.grant("read", world.documents)
    follower = world.spawn(world.program, "log", "--follow", "--json", "--agent", AGENT)
    follower.expect("Documents.*\n")
    world.grant("read", world.sibling, agent="other")
    world.grant("read", world.sibling)
    follower.expect("code/lib.*\n")
    os.kill(world.daemon_pid(), signal.SIGKILL)
    wait_for(world.daemon_pid, "the follower to start a daemon")
    world.run("true")
    follower.expect('"end".*\n')
    assert follower.out == world.askfirst("log", "--json", "--agent", AGENT).out


@pytest.mark.parametrize("arguments", [
    ["log", "--since", "soon"], ["log", "--kind", "peek"], ["log", "--verdict", "maybe"], ["log", "--event", "party"],
    ["log", "--last", "0"], ["log", "--verify", "--follow"], ["log", "--verify", "--agent", "a"],
    ["log", "--head", "1:" + "0" * 64], ["log", "--verify", "--head", "nonsense"], ["grants", "--unused", "ages"],
    ["revoke"], ["revoke", "1", "--agent", "a"]], ids=" ".join)
def test_wrong_usage(world, arguments):
    result = world.askfirst(*arguments, status=2)
    assert (result.out, len(result.err.splitlines())) == ("", 1)


# Grants


def test_grants_show_their_origin_and_last_use(world):
    used, idle = world.grant("read", world.documents), world.grant("read", world.sibling)
    assert world.listing("grants", "--unused", "30d") == []
    sql(world, f"UPDATE grants SET created = created - {40 * 86400 * 10**6}")
    assert len(world.listing("grants", "--unused", "30d")) == 2

    world.run("cat", world.taxes)
    first, second = world.listing("grants")
    assert (first["id"], first["by"], second["used"]) == (used, "command", None)
    assert first["used"] > first["created"]
    assert [grant["id"] for grant in world.listing("grants", "--unused", "30d")] == [idle]
    assert "never" in world.askfirst("grants").out.splitlines()[-1]


def test_revoking_an_agent_holds_in_its_live_run_and_spares_others(world):
    mine = [world.grant("read", world.documents), world.grant("read", world.sibling, "--project", ".")]
    other = world.grant("read", world.documents, agent="other")
    probe = world.probe(flags=NO_ASK)
    assert probe.cat(world.taxes) == TAXES
    assert world.askfirst("revoke", "--agent", AGENT) == (0, "", "")
    assert probe.cat(world.taxes) == "EACCES"
    assert [grant["id"] for grant in world.listing("grants")] == [other]
    assert sorted(grant for grant, in events(world, "revoke", "grant")) == mine
    assert "no grants" in world.askfirst("revoke", "--agent", AGENT).err


def test_missing_path_can_be_granted_where_a_run_could_ask_for_it(world):
    put(world.home / "notes.lock")
    world.grant("write", "~/.config/tool")
    world.grant("write", ".vscode/tasks.json", "--project", ".")
    world.grant("read", "~/.netrc")
    world.grant("read", "~/notes")
    for kind, path in ("read", "~/Documnets"), ("write", "~/Documnets/new"), ("read", "typo"):
        assert "cannot grant" in world.askfirst("grant", AGENT, kind, path, "--project", ".", status=1).err


# The chain


def verify(world, *flags, status=0):
    result = world.askfirst("log", "--verify", *flags, status=status)
    return result.out + result.err


def test_verify_prints_the_head(world):
    assert world.listing("log", "--verify") == [{"entries": 0, "head": None}]
    deny_many(world, 3)
    head = "{id}:{hash}".format(**world.listing("log")[-1])
    assert world.listing("log", "--verify") == [{"entries": 5, "head": head}]
    assert head in verify(world)


def test_change_to_any_column_is_named(world):
    deny_many(world, 3)
    sql(world, "CREATE TABLE original AS SELECT * FROM log")
    for _, column, *_ in sql(world, "PRAGMA table_info(log)")[1:]:
        sql(world, f"UPDATE log SET {column} = 'x' WHERE id IN (3, 4)")
        assert "entry 3 of the log was changed" in verify(world, status=1), column
        sql(world, f"UPDATE log SET {column} = (SELECT {column} FROM original WHERE id = log.id)")
        verify(world)


@pytest.mark.parametrize("which, first", [("id = 1", 1), ("id IN (3, 4)", 3), ("id > 3", 4), ("TRUE", 1)])
def test_removal_is_named_and_later_entries_do_not_hide_it(world, which, first):
    deny_many(world, 3)
    verify(world)
    sql(world, f"DELETE FROM log WHERE {which}")
    assert f"entry {first} of the log was removed" in verify(world, status=1)
    world.run("true")
    assert f"entry {first} of the log was removed" in verify(world, status=1)


def test_kept_head_shows_a_log_that_was_rewritten(world):
    world.run("true")
    [result] = world.listing("log", "--verify")
    world.run("true")
    verify(world, "--head", result["head"])

    sql(world, "DELETE FROM log")
    sql(world, "DELETE FROM sqlite_sequence")
    assert "rewritten" in verify(world, "--head", result["head"], status=1)
    world.run("true")
    verify(world)
    assert "rewritten" in verify(world, "--head", result["head"], status=1)


def test_pruning_bounds_the_log_and_keeps_it_verifiable(world):
    put(world.config / "log.conf", "[keep]\nentries = 20\n")
    world.run("true")
    [early] = world.listing("log", "--verify")
    for _ in range(2):
        deny_many(world, 30)
        wait_for(lambda: len(world.listing("log")) <= 20, "the pruning")
        log = world.listing("log")
        assert "prune" in [entry["event"] for entry in log]
        assert world.listing("log", "--verify")[0]["entries"] == len(log) >= 18
    assert "pruned" in verify(world, "--head", early["head"], status=1)

    sql(world, f"DELETE FROM log WHERE id = {log[0]['id']}")
    assert f"entry {log[0]['id']} of the log was removed" in verify(world, status=1)


def test_old_entries_go_by_default(world):
    deny_many(world, 3)
    for table in "log", "log_peaks":
        sql(world, f"UPDATE {table} SET time = time - {100 * 86400 * 10**6} WHERE id <= 3")
    world.run("true")
    wait_for(lambda: events(world, "prune", "count") == [(3,)], "the pruning")
    assert world.listing("log")[0]["id"] == "4"
    verify(world)


def test_mistake_in_the_settings_is_reported(world):
    put(world.config / "log.conf", "[keep]\ndays = 7\n")
    assert world.askfirst("log").err == ""
    put(world.config / "log.conf", "[keep]\ndays = many\n")
    assert "log.conf:2" in world.askfirst("log").err


# Secrets


def stored_bytes(world):
    return b"".join(path.read_bytes() for path in world.state.glob("askfirst.db*"))


def test_command_line_keeps_no_secret(world):
    run = world.start("sh", "-c", "echo ready; cat", "plain", "--api-key", "hush-1", "https://tess:hush-2@db.example/",
                      "say hush-3", TOKEN, env={"MY_TOKEN": "hush-3"})
    run.expect("ready")
    shown = str(world.listing("ps")) + str(events(world, "start", "command"))
    assert shown.count("plain --api-key *** https://tess:***@db.example/ say *** ***") == 2
    run.finish()
    assert not any(secret.encode() in stored_bytes(world) for secret in ["hush-", TOKEN])


def test_paths_keep_no_secret_and_still_work(world):
    secret = {"MY_PASSWORD": "hush-hush"}
    denied = put(world.home / f"a-{TOKEN}/hush-hush.txt")
    world.run("cat", denied, flags=NO_ASK, env=secret, status=1)
    assert b"hush-hush" not in stored_bytes(world)

    allowed = put(world.home / "b-hush-hush/file", "text")
    run = world.start("cat", allowed, env=secret)
    world.allow(world.request("read", allowed.parent), "always")
    assert run.finish().out == "text"
    world.askfirst("grant", AGENT, "write", allowed, env=secret)
    world.stop_daemon()
    world.askfirst("revoke", "--agent", AGENT)

    log = world.askfirst("log", "--json").out
    assert "hush" not in log and TOKEN not in log
    assert events(world, "denial", "target") == [(f"{world.home}/a-***",)]
    assert sorted(events(world, "revoke", "target")) == [(f"{world.home}/b-***",), (f"{world.home}/b-***/file",)]


def test_url_is_asked_for_whole_and_logged_without_its_query(world):
    url = "https://login.example.com/device?user_code=hush-1#hush-2"
    run = world.start("env", "xdg-open", url)
    world.deny(world.request("url", url))
    run.finish(None)
    assert {entry["target"] for entry in world.listing("log", "--kind", "url")} == {
        "https://login.example.com/device?***"}
    assert b"hush" not in stored_bytes(world)


def test_state_is_private_whatever_the_umask_and_the_earlier_modes(world):
    put(world.state / "askfirst.db", mode=0o666).parent.chmod(0o777)
    world.run("true", umask=0)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [world.state, *world.state.iterdir()]}
    assert "askfirst.db-wal" in modes
    assert {name: oct(mode) for name, mode in modes.items() if mode & 0o077} == {}
