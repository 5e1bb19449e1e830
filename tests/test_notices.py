"""What cannot work inside a run gets one line, at the time, with the cure. Other systems are imitated."""
import os
import platform
import shutil
import struct

import pytest

from harness import put, syscall_number

ECRYPTFS, V9FS = "0xf15f", "0x01021997"


def notices(result):
    return [line for line in result.err.splitlines() if line.startswith("askfirst: ")]


@pytest.mark.parametrize("command, words", [
    ("unshare --user true", ["namespace", "outside askfirst"]),
    ("ping -c1 127.0.0.1", ["ping cannot", "curl"]),
    ("python3 -c 'import ctypes; ctypes.CDLL(None).mq_open(b\"/q\", 0)'", ["message queues", "outside askfirst"]),
], ids=["namespace", "ping", "queue"])
def test_is_said_once_and_at_the_time(world, command, words):
    result = world.run("sh", "-c", f"{command}; {command}; echo later >&2")
    [line] = notices(result)
    assert all(word in line for word in words)
    assert result.err.endswith("later\n")


def test_calls_that_programs_only_probe_make_no_noise(world):
    probe = world.probe()
    for call in "clone3", "io_uring_setup", "landlock_create_ruleset", "keyctl", "bpf", "userfaultfd":
        assert probe.syscall(call, 0, 0, 0).outcome == "ENOSYS"
    assert probe.syscall("socket", 2, 3, 1).outcome == "EPERM"  # raw ICMP, which Java tries before TCP
    assert probe.finish().err == ""


@pytest.mark.parametrize("command", ["./old", "env ./old", "./script"])
def test_32_bit_program(world, command):
    machine = 3 if platform.machine() == "x86_64" else 40
    program = put(world.project / "old", mode=0o755)
    program.write_bytes(struct.pack("<7s9xHHI", b"\x7fELF\1\1\1", 2, machine, 1).ljust(128, b"\0"))
    put(world.project / "script", f"#!{program}\n", 0o755)
    line = notices(world.run(*command.split(), status=126))[0]
    assert f"{program} is a 32-bit program" in line and "64-bit build" in line


def test_snap(world):
    shutil.copy("/bin/true", world.bin / "snap")
    (world.bin / "kubectl").symlink_to("snap")
    [line] = notices(world.run("env", "kubectl"))
    assert "/kubectl is a snap" in line and "/snap/NAME/current" in line
    assert world.run("env", "snap", "list").err == ""


def test_su(world):
    [line] = notices(world.run("su", "--version"))
    assert "cannot change the user" in line
    assert world.run("mount", "--version").err == ""


def test_gpu_that_serves_only_its_opener(world):
    world.run("true")  # so that the daemon does not start inside the namespace
    script = """mkdir dev; touch dev/null dev/zero dev/kfd
        mount --bind /dev/null dev/null; mount --bind /dev/zero dev/zero; mount --bind /dev/zero dev/kfd
        mount --rbind dev /dev; head -c1 /dev/kfd | wc -c
        cd ../proj; askfirst run --no-ask -- busybox sh -c 'head -c1 /dev/zero | wc -c; head -c1 /dev/kfd | wc -c'"""
    result = world.spawn("unshare", "--map-root-user", "--mount", "sh", "-ec", script, cwd=world.sibling).finish()
    [line] = notices(result)
    assert result.out.split() == ["1", "1", "0"]
    assert "GPU at /dev/kfd" in line and "outside askfirst" in line


def test_openat2_for_a_pin_under_a_debugger(world):
    source = f"""if True:
        import ctypes, struct
        how = struct.pack("QQQ", {os.O_PATH}, 0, 0)
        print(ctypes.CDLL(None).syscall({syscall_number("openat2")}, -100, b".", how, ctypes.c_size_t(24)))"""
    result = world.run("strace", "-o", os.devnull, "python3", "-c", source)
    assert result.out == "-1\n" and "debugger" in notices(result)[0]
    assert world.python(source) == "3\n"


def test_approved_program_under_a_debugger(world):
    shutil.copy("/bin/true", world.sibling)
    run = world.start("strace", "-o", os.devnull, "../lib/true")
    world.allow(world.request("exec", world.sibling))
    line = notices(run.finish(1))[0]
    assert "debugger" in line and "askfirst grant" in line

    world.grant("exec", world.sibling)
    assert world.run("strace", "-o", os.devnull, "../lib/true").err == ""


def test_project_too_large_to_search(world):
    project = world.scratch_name("/dev/shm")  # where so many folders are quickly made
    world.host(f"mkdir -p {project}/generated; cd {project}/generated; seq 20100 | xargs mkdir")
    [line] = notices(world.run("true", cwd=project))
    assert f"{project} is too large" in line and "sealed" in line and "dependencies under [guard]" in line

    put(world.config / "tester.ini", "[guard]\ndependencies = generated\n")
    assert world.run("true", cwd=project).err == ""


def imitating(world, magic):
    return {"LD_PRELOAD": str(world.bin / "file_system.so"), "FILE_SYSTEM": magic}


def test_tree_on_ecryptfs_is_left_to_the_broker(world):
    shutil.copy("/bin/cat", world.project)
    marked_open = "openat", -100, "hello.txt", os.O_RDONLY, 0, 0, int.from_bytes(b"askfirst", "big")
    options = {"env": imitating(world, ECRYPTFS)}
    assert world.probe().syscall(*marked_open).outcome == "ok"
    assert world.probe(**options).syscall(*marked_open).outcome == "EACCES"
    assert world.sh("./cat hello.txt; busybox cat hello.txt", **options) == "hello\n" * 2


def test_tree_on_9p_is_held_open(world):
    def is_held(broker):
        return any(os.path.realpath(fd.path) == str(world.project) for fd in os.scandir(f"/proc/{broker.pid}/fd"))

    assert is_held(world.probe(env=imitating(world, V9FS)))
    assert not is_held(world.probe())
