"""checkpoints, checkpoint and rewind."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import put, wait_for
from harness.agent import agent_running, make_agent, results
from harness.trees import Shell, changed, checkpoint, picture, way_back


def text(world, name="hello.txt"):
    return (world.project / name).read_text()


@pytest.mark.kernel
def test_checkpoint_comes_before_each_command_that_follows_a_change(world):
    make_agent(world)
    world.host("git add .; git commit -qm one")
    commands = ["ls", "echo two > hello.txt", "git commit -qam two", "cat hello.txt", ": >> hello.txt",
                "git update-index --force-write-index; git status", "rm hello.txt"]
    results(world.start(*agent_running(*commands)))

    rows = world.listing("checkpoints")
    assert [row["command"] for row in rows] == ["ls", "git commit -qam two", "cat hello.txt"]
    assert all(row["label"] is None and row["id"].startswith(row["run"]) for row in rows)
    assert [row["time"] for row in rows] == sorted(row["time"] for row in rows)

    world.askfirst("rewind", rows[2]["id"])
    assert (text(world), world.host("git log --format=%s")) == ("two\n", "two\none\n")
    assert re.search(r"Dropped commit \w{7}: two", world.askfirst("rewind", rows[1]["id"]).out)
    assert (text(world), world.host("git log --format=%s")) == ("two\n", "one\n")
    world.askfirst("rewind", "0")
    assert (text(world), world.host("git status --short")) == ("hello\n", "")


def test_run_that_changes_nothing_stores_nothing(world):
    make_agent(world)
    results(world.start(*agent_running("ls", "cat hello.txt")))
    assert world.listing("store") == world.listing("checkpoints") == [] and not list(world.state.glob("live/*"))


def test_number_never_means_an_earlier_run_while_one_is_live(world):
    earlier = world.sh("echo new > hello.txt; echo $ASKFIRST_RUN").strip()
    Shell(world)

    assert world.listing("checkpoints") == []
    assert "changed nothing so far" in world.askfirst("rewind", "0", status=2).err
    assert text(world) == "new\n"
    world.askfirst("rewind", f"{earlier}_0")
    assert text(world) == "hello\n"


def test_command_is_kept_without_secrets_and_shown_as_text(world):
    make_agent(world)
    token = "ghp_" + "a1B2" * 9
    results(world.start(*agent_running("touch new", f": {token} '\x1b[2J'"), env={"GITHUB_TOKEN": token}))

    table = world.askfirst("checkpoints").out
    assert "[2J" in table and "\x1b" not in table
    assert not any(token.encode() in path.read_bytes() for path in world.state.glob("undo/*/*"))


def test_checkpoint_on_request_from_outside_and_inside(world):
    run = Shell(world)
    outside = world.askfirst("checkpoint", "--label", "clean").out.strip()
    run("echo one > hello.txt")
    inside = json.loads(run("askfirst checkpoint --label 'half way' --json"))["id"]
    run("echo two > hello.txt")
    assert [(row["id"], row["label"]) for row in world.listing("checkpoints")[1:]] == [
        (outside, "clean"), (inside, "half way")]

    rewound = world.askfirst("rewind", inside)
    assert run("cat hello.txt") == "one"
    world.askfirst("rewind", outside)
    assert run("cat hello.txt") == "hello"
    world.askfirst("rewind", way_back(rewound))
    assert run("cat hello.txt") == "two"


def test_rewind_by_path_and_dry_run(world):
    run = Shell(world)
    run("mkdir src; echo 1 > src/a; echo 1 > src/b")
    moment = checkpoint(world)
    run("echo 2 > src/b; rm src/a; echo 2 > hello.txt")

    before = picture(world.project)
    assert {row["name"] for row in world.listing("rewind", moment, "src", "--dry-run")} == {"src/a", "src/b"}
    assert picture(world.project) == before

    world.askfirst("rewind", moment, "a", cwd=world.project / "src")
    assert run("cat src/a src/b hello.txt").split() == ["1", "2", "2"]
    assert changed(world, "--since", moment) == {("changed", "src/b"), ("changed", "hello.txt")}
    assert "did not change other" in world.askfirst("rewind", moment, "other", status=1).err


@pytest.mark.kernel
def test_file_that_is_open_across_a_checkpoint_comes_back_and_stays_the_runs(world):
    run = Shell(world)
    run("exec 3>> log; echo one >&3")
    moment = checkpoint(world)
    run("echo two >&3; mv log moved")

    world.askfirst("rewind", moment)
    run("echo three >&3")
    assert text(world, "log") == "one\nthree\n"
    run.finish()
    world.askfirst("undo")
    assert not (world.project / "log").exists()


@pytest.mark.kernel
def test_write_through_a_mapping_alone_makes_a_checkpoint_and_comes_back(world):
    make_agent(world)
    run = world.interpreter()
    run("""import subprocess
           libc.mmap.restype = ctypes.c_void_p
           fd = os.open("hello.txt", os.O_RDWR)
           memory = (ctypes.c_char * 5).from_address(libc.mmap(None, 5, 3, 1, fd, 0))
           os.close(fd)""".replace("           ", ""))
    for word in b"first", b"later", b"later", b"third":
        run(f"memory.raw = {word}; subprocess.run(['true', {word}]).returncode")

    rows = world.listing("checkpoints")[1:]
    assert [row["command"] for row in rows] == ["true first", "true later", "true third"]
    for row in rows[1], rows[0], rows[2]:
        world.askfirst("rewind", row["id"])
        assert f"true {run('memory.raw').decode()}" == row["command"] == f"true {text(world).strip()}"


@pytest.mark.kernel
def test_run_stands_still_during_a_rewind_and_goes_on_after_a_killed_one(world):
    run = Shell(world)
    moment = checkpoint(world)
    busy = int(run("echo new > hello.txt; while :; do sleep 0.01; done & echo $!"))

    def state():
        return Path(f"/proc/{busy}/stat").read_text().rpartition(") ")[2][0]

    # The command stops itself at its first write to the journal.
    rewind = world.spawn("strace", "-qq", "-o", "/dev/null", "-e", "inject=pwrite64:signal=STOP:when=1",
                         "sh", "-c", f"echo $$; exec askfirst rewind {moment}")
    pid = int(rewind.expect(r"\d+\n")[0])
    wait_for(lambda: state() == "T", "the run to stand still")
    subprocess.run(["kill", "-KILL", str(pid)], check=True)
    wait_for(lambda: state() != "T", "the run to go on")

    world.askfirst("rewind", moment)
    assert run("kill %1; cat hello.txt") == "hello"


def test_rewind_does_not_disturb_a_shell_on_a_terminal(world):
    shell = world.terminal("bash", "--norc", "-i")
    shell.send("echo new > hello.txt; sh -c 'echo re''ady; read line; cat hello.txt'\n")
    shell.expect("ready")

    world.askfirst("rewind", "0")
    shell.send("\n")
    shell.expect("hello\r\n")
    assert "Stopped" not in shell.out


@pytest.mark.parametrize("script", ["echo new > a; rm a", "rm a", "chmod 600 a; mv a c", "ln a c; rm a; echo new > c"])
def test_hard_link_comes_back_as_one(world, script):
    (world.project / "sub").mkdir()
    os.link(put(world.project / "a", "old"), world.project / "sub/b")
    before = picture(world.project)
    world.sh(script)
    world.askfirst("undo")
    assert picture(world.project) == before


@pytest.mark.parametrize("script", ["echo new >> vendor/a", "ln vendor/a b; echo new > b", "chmod 600 vendor/a",
                                    "mkdir node_modules; ln vendor/a node_modules/b; echo new > vendor/a"])
def test_file_that_is_linked_from_outside_changes_in_the_project_alone(world, script):
    (world.project / "vendor").mkdir()
    os.link(world.taxes, world.project / "vendor/a")
    outside, before = picture(world.documents), picture(world.project)

    world.sh(script)
    assert picture(world.documents) == outside and picture(world.project) != before
    world.askfirst("undo")
    assert picture(world.project) == before


def test_processes_that_share_files_are_not_taken_for_someone_else(world):
    make_agent(world)
    before = picture(world.project)
    script = "for n in $(seq 40); do echo $n >> hello.txt; echo $n > new$((n % 3)); rm -f new1; done"
    world.python("import subprocess, sys\n"
                 "for _ in range(3): [each.wait() for each in [subprocess.Popen(sys.argv[1:]) for _ in range(3)]]",
                 "sh", "-c", script)
    world.askfirst("undo")
    assert picture(world.project) == before


def test_bad_input_names_its_cause(world):
    assert "no run is live" in world.askfirst("checkpoint", status=1).err
    first, second = Shell(world), Shell(world)
    assert first.id in world.askfirst("checkpoint", status=1).err
    assert world.askfirst("checkpoint", second.id).out == f"{second.id}_1\n"

    for name in "nonsense", "7", f"{second.id}_2", "0123abcd_1", f"{second.id}_-1", "../x_1", "":
        for command in ["rewind", "--", name], ["changes", f"--since={name}"]:
            assert f"no checkpoint '{name}'" in world.askfirst(*command, status=2).err
    assert "CHECKPOINT is missing" in world.askfirst("rewind", status=2).err
    assert "200 bytes" in world.askfirst("checkpoint", "--label", "x" * 201, status=2).err
    assert "only its own" in first(f"askfirst checkpoint {second.id} 2>&1")


@pytest.mark.kernel
def test_checkpoint_does_not_wait_for_the_runs_lease(world):
    run = world.interpreter()
    run("import fcntl, signal; signal.signal(signal.SIGIO, signal.SIG_IGN); fd = os.open('hello.txt', os.O_RDWR)")
    run("fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK); os.write(fd, b'j')")
    moment = checkpoint(world)

    run("fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK); os.write(fd, b'ELLO and more')")
    assert "not saved" in world.askfirst("rewind", moment, status=1).out


def test_ctrl_z_does_not_suspend_the_rewind_of_a_live_run(world):
    run = Shell(world)
    run("echo new > hello.txt")

    # The kernel discards this signal in a process group that has no parent in its session, so bash makes another.
    script = "strace -qq -o /dev/null -e inject=pwrite64:signal=TSTP:when=1 askfirst rewind 0; exit"
    world.spawn("bash", "-mc", script).finish()
    assert run("cat hello.txt") == "hello"
