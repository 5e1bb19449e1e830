"""Programs outside the floor."""
import os
import shutil

import pytest

from harness import put


@pytest.fixture(params=["dynamic", "static", "script"])
def tool(request, world):
    """A command in the sibling project that prints its first argument and $GREETING, and exits 7."""
    path = world.sibling / "sh"
    script = 'echo "$1" "$GREETING"; exit 7'
    if request.param == "script":
        return [put(path, f"#!/bin/sh\n{script}\n", 0o755), "one word"]
    shutil.copy(shutil.which("dash" if request.param == "dynamic" else "busybox"), path)
    return [path, "-c", script, "sh", "one word"]


def test_program_runs_after_approval(world, tool):
    run = world.start("env", "GREETING=hi", *tool)
    world.allow(world.request("exec", world.sibling))
    assert run.finish(7).out == "one word hi\n"


def test_program_does_not_run_after_denial(world, tool):
    run = world.start("env", "GREETING=hi", *tool)
    world.deny(world.request("exec", world.sibling))
    result = run.finish(126)
    assert result.out == ""
    assert "Permission denied" in result.err


def test_stored_grant_needs_no_approval(world, tool):
    world.grant("exec", world.sibling)
    assert world.run("env", "GREETING=hi", *tool, status=7).out == "one word hi\n"


def test_grant_to_write_still_asks_to_execute(world):
    world.grant("write", world.sibling)
    run = world.start("sh", "-ec", "cp /bin/echo ../lib/echo; ../lib/echo once; ../lib/echo twice")
    world.allow(world.request("exec", world.sibling))
    assert run.finish().out == "once\ntwice\n"


def test_approved_program_is_still_confined(world):
    shutil.copy("/bin/cat", world.sibling)
    run = world.start("env", "../lib/cat", "hello.txt", world.taxes)
    world.allow(world.request("exec", world.sibling))
    world.deny(world.request("read", world.documents))
    assert run.finish(1).out == "hello\n"


def test_approved_program_gets_no_extra_descriptors(world):
    shutil.copy("/bin/ls", world.sibling)
    run = world.start("env", "../lib/ls", "/proc/self/fd")
    world.allow(world.request("exec", world.sibling))
    assert run.finish().out == world.host("ls /proc/self/fd")


def test_program_can_be_spawned_from_a_thread(world):
    shutil.copy("/bin/echo", world.sibling)
    run = world.start("python3", "-c", """if True:
        import subprocess, threading
        threading.Thread(target=subprocess.run, args=[["../lib/echo", "spawned"]]).start()""")
    world.allow(world.request("exec", world.sibling))
    assert run.finish().out == "spawned\n"


def test_exec_that_would_fail_anyway_does_not_ask(world):
    assert os.strerror(2) in world.run("env", "../lib/missing", status=127).err
    assert "Permission denied" in world.run("env", "../lib/hello.txt", status=126).err


@pytest.mark.parametrize("folder", [".", "$TMPDIR"])
def test_new_program_runs_without_asking(world, folder):
    """Many times: a descriptor that the broker is slow to close makes the file busy."""
    script = f"for n in $(seq 200); do cp /bin/echo {folder}/echo$n; {folder}/echo$n ran; done"
    assert world.sh(script) == "ran\n" * 200
