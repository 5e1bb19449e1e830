"""Programs outside the floor."""
import os
import shutil
import sys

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
    request = world.request("read", world.documents)
    assert request["program"] == str(world.sibling / "cat")
    world.deny(request)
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


AGAIN = r"""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Starts itself again in each of the usual ways, and prints the size of its own file each time. */
int main(int argc, char **argv) {
    struct stat st;
    if (fstat(open("/proc/self/exe", O_RDONLY), &st) < 0)
        return 1;
    dprintf(1, "%ld\n", st.st_size);

    char link[4096] = "";
    if (readlink("/proc/self/exe", link, sizeof link - 1) < 0)
        return 1;
    memset(argv[0], 'x', strlen(argv[0])); /* as Chromium changes its title */
    if (argc == 1)
        execl("/proc/self/exe", "again", "1", NULL);
    if (argc == 2)
        execl(link, "again", "1", "2", NULL);
    return argc != 3;
}
"""


@pytest.mark.parametrize("build", ["gcc -O2 -D_FORTIFY_SOURCE=2", "gcc -static", "musl-gcc"])
@pytest.mark.parametrize("shim", ["--", "--unset=LD_PRELOAD"], ids=["shim", "no-shim"])
def test_approved_program_starts_itself_again(world, build, shim):
    put(world.sibling / "again.c", AGAIN)
    world.host(f"{build} -o again again.c", cwd=world.sibling)
    run = world.start("env", shim, "../lib/again")
    world.allow(world.request("exec", world.sibling))
    assert run.finish() == (0, f"{(world.sibling / 'again').stat().st_size}\n" * 3, "")


def test_approved_node_knows_its_path_and_spawns_it(world):
    node = shutil.copy(shutil.which("node"), world.sibling)
    script = "console.log(child_process.execFileSync(process.execPath, ['-p', 'process.execPath']).toString().trim())"
    run = world.start("env", node, "-e", script)
    world.allow(world.request("exec", world.sibling))
    assert run.finish().out == f"{node}\n"


def test_approved_program_resolves_its_own_link(world):
    python = shutil.copy(sys.executable, world.sibling)
    run = world.start("env", python, "-c", """if True:
        import ctypes
        libc = ctypes.CDLL(None)
        libc.realpath.restype = ctypes.c_char_p
        print(libc.realpath(b"/proc/self/exe", None).decode(), libc.realpath(b"/missing/exe", None))""")
    world.allow(world.request("exec", world.sibling))
    assert run.finish().out == f"{python} None\n"


def test_forged_image_opens_nothing(world):
    """Any process can run from a memfd that is named as an image is."""
    source = """if True:
        import os, sys
        image = os.memfd_create("askfirst/.." + sys.argv[1])
        os.write(image, open("/bin/cat", "rb").read())
        os.execve(image, ["cat", "/proc/self/exe"], os.environ)"""
    assert world.python(source, world.project / "hello.txt") == "hello\n"
    assert world.python(source, world.taxes, flags=["--no-ask"], status=1) == ""


def test_shim_needs_no_version_of_the_c_library(world):
    """A program with an older glibc of its own would not start otherwise."""
    dynamic = world.sh('readelf --dynamic "${LD_PRELOAD##*:}"')
    assert "(SYMTAB)" in dynamic
    assert [tag for tag in ("(VERNEED)", "(RELR)", "(RUNPATH)") if tag in dynamic] == []
    assert [line.split()[-1] for line in dynamic.splitlines() if "(NEEDED)" in line] == ["[libc.so.6]"]


def test_program_that_uses_the_loader_and_no_library(world):
    """Go builds its position-independent programs that way."""
    (world.project / "bare.c").write_text("void _start(void) { __builtin_trap(); }")
    world.host("gcc -nostdlib -pie -fPIE -o bare bare.c")
    script = "ulimit -c 0; ./bare 2>&1; echo $?"
    assert world.run("sh", "-c", script).out.split()[-1] == world.spawn("sh", "-c", script).finish().out.split()[-1]
