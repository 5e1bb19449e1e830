"""What tools may see of the machine: processes, sockets, counters, and the names in the folders above the project."""
import os

import pytest

from harness import put

NO_ASK = ["--no-ask"]
OLD_KERNEL = pytest.mark.parametrize("env", [{}, {"ASKFIRST_LANDLOCK_ABI": "2"}], ids=["this-kernel", "abi-2"])


def test_outside_process_shows_its_summary_and_no_more(world, mode):
    pid = world.unconfined_probe().pid
    probe = world.probe(mode)
    for folder in f"/proc/{pid}", f"/proc/{pid}/task/{pid}":
        assert probe.cat(f"{folder}/stat").startswith(f"{pid} (probe) ")
        assert probe.cat(f"{folder}/stat").split()[27] == "0"  # where its stack starts
        assert "Name:\tprobe" in probe.cat(f"{folder}/status")
        assert probe.attempt("append", f"{folder}/comm", "x") == "EACCES"
        for name in "cmdline", "environ", "maps", "mem", "auxv", "fd", "fdinfo/0", "fd/0", "cwd/hello.txt", "exe":
            assert (name, probe.cat(f"{folder}/{name}")) == (name, "EACCES")
    assert probe.finish().err == ""


@pytest.mark.skipif(not os.path.exists("/proc/self/autogroup"), reason="this kernel has no autogroups")
def test_priority_of_the_whole_session_cannot_be_changed(world):
    """The run shares its session with the broker, and as a rule with the user's shell."""
    probe = world.probe()
    assert probe.attempt("append", "/proc/self/comm", "x") == "ok"
    assert probe.attempt("append", "/proc/self/autogroup", "0") == "EACCES"
    assert probe.attempt("cat", "/proc/self/autogroup") == "ok"


def test_psutil_finds_children_and_ps_lists_outsiders(world):
    outsider = world.spawn("sleep", "31337")
    assert world.python("""if True:
        import psutil, subprocess
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        print([found.pid for found in psutil.Process().children(recursive=True)] == [child.pid])
        child.communicate()""") == "True\n"
    assert world.sh(f"ps -o args= -p {outsider.pid}") == "[sleep]\n"


@OLD_KERNEL
def test_signal_zero_tells_whether_an_outsider_lives(world, env):
    outsider = world.unconfined_probe()
    probe = world.probe(env=env)
    pidfd = probe.syscall("pidfd_open", outsider.pid, 0).value
    has_pidfd_signals = probe.syscall("pidfd_send_signal", -1, 15, 0, 0).outcome != "ENOSYS"

    assert probe.syscall("kill", outsider.pid, 0).outcome == "ok"
    assert probe.syscall("kill", -os.getpgid(outsider.pid), 0).outcome == "ok"
    assert probe.syscall("pidfd_send_signal", pidfd, 0, 0, 0).outcome == ("ok" if has_pidfd_signals else "ENOSYS")
    assert probe.syscall("pidfd_send_signal", pidfd, 15, 0, 0).outcome in ("EPERM", "ENOSYS")
    assert probe.syscall("kill", outsider.pid, 15).outcome == "EPERM"
    outsider.close()
    assert probe.syscall("kill", outsider.pid, 0).outcome == "ESRCH"


def test_ss_and_lsof_name_the_runs_own_server(world):
    result = world.run("python3", "-c", """if True:
        import os, socket, subprocess
        server = socket.create_server(("127.0.0.1", 0))
        port = server.getsockname()[1]
        print(f"pid={os.getpid()}," in subprocess.check_output(["ss", "-ltnp", f"sport = :{port}"], text=True))
        print(int(subprocess.check_output(["lsof", "-nPt", f"-i:{port}"])) == os.getpid())""")
    assert result == (0, "True\nTrue\n", "")


def test_performance_counters_of_the_run_only(world):
    task_clock = (1).to_bytes(4, "little") + (64).to_bytes(4, "little") + (1).to_bytes(8, "little")
    attributes = task_clock + bytes(24) + (0x60).to_bytes(8, "little") + bytes(16)  # without kernel and hypervisor
    outside, probe = world.unconfined_probe(), world.probe()

    def count(caller, pid, cpu=-1):
        return caller.syscall("perf_event_open", attributes, pid, cpu, -1, 0).outcome

    assert count(probe, 0) == count(outside, 0)
    assert "ok" not in (count(probe, outside.pid), count(probe, -1, 0))


def test_folders_above_the_project_can_be_listed(world, mode):
    probe = world.probe(mode, flags=NO_ASK)
    for folder in world.project.parents:
        assert probe.attempt("open", folder, os.O_RDONLY | os.O_DIRECTORY, 0) == "ok"
    assert probe.finish().err == ""


def test_listing_an_ancestor_opens_nothing_in_it(world):
    notes = put(world.home / "code/notes.txt", "notes")
    assert world.sh("ls ..") == "lib\nnotes.txt\nproj\n"
    probe = world.probe(flags=NO_ASK)
    assert (probe.cat(notes), probe.cat(world.sibling), probe.cat(world.documents)) == ("EACCES",) * 3


def test_ancestor_that_a_rule_denies_stays_closed(world):
    world.grant("read", world.documents, "--deny")
    project = put(world.documents / "app/a").parent
    assert world.run("ls", "..", cwd=project, flags=NO_ASK, status=2).out == ""


def test_folder_too_broad_to_ask_for_is_named_at_exit(world):
    world.config.mkdir(parents=True)
    assert "~/.config: too broad" in world.run("ls", world.home / ".config", status=2).err
