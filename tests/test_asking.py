"""A call pauses, the user answers, and the same call goes on."""
import os

import pytest

from harness import AGENT, TAXES, put


def test_allow_resumes_the_call(world, mode):
    probe = world.probe(mode)
    probe.begin("cat", world.taxes)
    request = world.request("read", world.documents)
    assert not probe.has_news()

    world.allow(request)
    assert probe.reply().text == TAXES
    assert world.pending() == []


def test_deny_gives_eacces_for_the_rest_of_the_run(world, mode):
    probe = world.probe(mode)
    probe.begin("cat", world.taxes)
    world.deny(world.request("read", world.documents))
    assert probe.reply().outcome == "EACCES"
    assert [probe.cat(world.taxes) for _ in range(20)] == ["EACCES"] * 20
    assert probe.cat("hello.txt") == "hello\n"


def test_request_says_who_wants_what(world):
    run = world.start("cat", world.taxes)
    request = world.request("read", world.documents)
    assert (request["agent"], request["project"]) == (AGENT, str(world.project))
    assert os.path.basename(request["program"]) == "cat"
    world.allow(request)
    assert run.finish() == (0, TAXES, "")


def test_one_approval_covers_work_in_a_sibling_project(world, mode):
    probe = world.probe(mode)
    probe.begin("append", "../lib/hello.txt", "more\n")
    world.allow(world.request("write", world.sibling))
    assert probe.reply().outcome == "ok"

    assert probe.attempt("mkdir", "../lib/src", 0o755) == "ok"
    assert probe.attempt("append", "../lib/new.txt", "new\n") == "ok"
    assert probe.attempt("rename", "../lib/new.txt", "../lib/src/moved.txt") == "ok"
    assert probe.cat("../lib/hello.txt") == "hello\nmore\n"
    assert (world.sibling / "src/moved.txt").read_text() == "new\n"


def test_approval_to_read_does_not_cover_writing(world):
    probe = world.probe()
    probe.begin("cat", world.taxes)
    world.allow(world.request("read", world.documents))
    assert probe.reply().text == TAXES

    probe.begin("append", world.taxes, "changed")
    request = world.request("write", world.documents)
    assert world.taxes.read_text() == TAXES
    world.allow(request)
    assert probe.reply().outcome == "ok"
    assert world.taxes.read_text() == TAXES + "changed"


@pytest.mark.parametrize("script", ["echo x > ~/notes/new", "mkdir ~/notes/new"])
def test_creating_asks(world, script):
    (world.home / "notes").mkdir()
    run = world.start("sh", "-c", script)
    request = world.request("write", world.home / "notes")
    assert not (world.home / "notes/new").exists()
    world.allow(request)
    run.finish()
    assert (world.home / "notes/new").exists()


@pytest.mark.parametrize("path, unit", [
    ("Documents/2024/q1/a.txt", "Documents"),
    (".config/tool/sub/settings", ".config/tool"),
    (".config/loose.conf", ".config/loose.conf"),
    ("code/lib/src/deep/a.c", "code/lib"),
    ("loose.txt", "loose.txt"),
    (".ssh/id_other", ".ssh/id_other"),
])
def test_asks_for_the_natural_unit(world, path, unit):
    run = world.start("cat", put(world.home / path, "text"))
    world.allow(world.request("read", world.home / unit))
    assert run.finish().out == "text"


def test_never_asks_about_a_call_that_would_fail_anyway(world, mode):
    probe = world.probe(mode)
    assert probe.cat(world.documents / "missing") == "ENOENT"
    assert probe.cat(world.taxes / "below") == "ENOTDIR"
    assert probe.attempt("append", world.documents / "missing/new", "x") == "ENOENT"
    assert probe.attempt("mkdir", world.documents, 0o755) == "EEXIST"
    assert probe.attempt("open", world.taxes, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644) == "EEXIST"
    assert probe.attempt("unlink", world.documents / "missing") == "ENOENT"


def test_stat_does_not_ask(world):
    assert world.sh("stat -c %s ~/Documents/taxes.txt") == f"{len(TAXES)}\n"


def test_file_that_tools_do_without_is_denied_quietly_and_listed_at_exit(world):
    curlrc = put(world.home / ".curlrc", "silent\n")
    result = world.run("cat", curlrc, status=1)
    assert f"askfirst grant {AGENT} read {curlrc}" in result.err

    world.host(result.err[result.err.index("askfirst grant"):].splitlines()[0])
    assert world.run("cat", curlrc).out == "silent\n"


def test_parallel_calls_make_one_request(world):
    for number in range(200):
        put(world.documents / str(number), "x")
    run = world.start("python3", "-uc", """if True:
        import concurrent.futures, pathlib, threading
        started = threading.Barrier(200, lambda: print("started"))
        def read(number):
            started.wait()
            return (pathlib.Path.home() / "Documents" / str(number)).read_text()
        print("".join(concurrent.futures.ThreadPoolExecutor(200).map(read, range(200))))""")
    request = world.request("read", world.documents)
    run.expect("started\n")
    assert len(world.pending()) == 1
    world.allow(request)
    assert run.finish().out == "started\n" + "x" * 200 + "\n"


def test_requests_for_different_things_are_answered_separately(world):
    run = world.start("sh", "-c", "cat ~/Documents/taxes.txt & cat ../lib/hello.txt & wait")
    requests = {request["target"]: request for request in world.requests(2)}
    world.allow(requests[str(world.sibling)])
    run.expect("hello\n")
    assert [request["target"] for request in world.pending()] == [str(world.documents)]
    world.deny(requests[str(world.documents)])
    assert run.finish().out == "hello\n"


def test_new_grant_settles_the_requests_that_it_covers(world):
    runs = [world.start("cat", world.taxes) for _ in range(2)]
    stranger = world.start("cat", world.taxes, agent="other")
    world.requests(3)
    world.grant("read", world.documents)
    assert [run.finish().out for run in runs] == [TAXES, TAXES]
    assert [request["agent"] for request in world.pending()] == ["other"]
    assert not stranger.has_news()


def test_only_the_asking_call_waits(world):
    shell = world.start("sh")
    shell.send("cat ~/Documents/taxes.txt &\n")
    request = world.request()
    shell.send("echo written > new.txt; cat new.txt\n")
    shell.expect("written\n")
    assert TAXES not in shell.out
    world.allow(request)
    shell.expect(TAXES)


def test_request_is_withdrawn_when_its_caller_dies(world):
    shell = world.start("sh")
    shell.send("cat ~/Documents/taxes.txt &\n")
    request = world.request()
    shell.send("kill -9 $!\n")
    world.wait_until_settled()
    assert shell.status is None
    world.askfirst("allow", request["id"], status=1)


def test_unanswered_request_times_out_and_is_not_repeated_at_once(world):
    probe = world.probe(timeout=3)
    probe.begin("cat", world.taxes)
    world.request()
    assert probe.reply().outcome == "EACCES"
    assert world.pending() == world.listing("grants") == []

    assert probe.cat(world.taxes) == "EACCES"
    world.grant("read", world.documents)
    assert probe.cat(world.taxes) == TAXES


@pytest.mark.parametrize("options", [{"timeout": None}, {"flags": ["--no-ask"]}], ids=["nobody", "no-ask"])
def test_denied_at_once_where_nobody_is_asked(world, options):
    result = world.run("cat", world.taxes, status=1, **options)
    assert result.out == ""
    assert "Permission denied" in result.err
    assert "deny" in [entry["verdict"] for entry in world.listing("log") if entry["kind"] == "read"]
    if "timeout" in options:
        assert any(line.startswith("askfirst:") and "Documents" in line for line in result.err.splitlines())

    world.grant("read", world.documents)
    assert world.run("cat", world.taxes, **options) == (0, TAXES, "")


def test_answer_applies_to_the_file_that_was_asked_about(world):
    (world.project / "link").symlink_to(world.taxes)
    probe = world.probe()
    probe.begin("cat", "link")
    request = world.request("read", world.documents)
    (world.project / "link").unlink()
    (world.project / "link").symlink_to(world.key)
    world.grant("read", world.key, "--deny")
    world.allow(request)
    reply = probe.reply()
    assert reply.text == TAXES or reply.outcome == "EACCES"
