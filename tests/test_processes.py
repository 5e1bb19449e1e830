"""A run's life: what it inherits, how it ends, and processes in it."""
import errno
import os
import signal
import subprocess

import pytest

from harness import TAXES, is_alive, put, syscall_number, wait_for


@pytest.mark.parametrize("status", [0, 1, 42, 255])
def test_exits_as_its_command_did_and_adds_no_output(world, status):
    assert world.run("sh", "-c", f"echo out; echo err >&2; exit {status}", status=status) == (status, "out\n", "err\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE, signal.SIGUSR1])
def test_dies_by_the_signal_that_killed_its_command(world, number):
    assert world.run("sh", "-c", f"kill -{int(number)} $$", status=None).status == -number


@pytest.mark.parametrize("name", ["TERM", "HUP"])
def test_signal_to_the_run_reaches_its_command(world, name):
    run = world.start("sh", "-c", f"trap 'echo caught; exit 3' {name}; echo ready; sleep 300 & wait")
    run.expect("ready\n")
    run.signal(signal.Signals["SIG" + name])
    assert run.finish(3).out == "ready\ncaught\n"


def test_arguments_pass_unchanged(world):
    words = ["", "two words", "--help", "--", "caf\udce9"]
    assert world.askfirst("run", "printf", "%s|", *words).out == "|".join(words) + "|"


def test_signal_dispositions_and_umask_are_inherited(world):
    show = "grep -E '^(SigBlk|SigIgn|Umask)' /proc/self/status"
    setup = "umask 027; trap '' USR1; exec"
    assert world.host(f"{setup} askfirst run -- {show}") == world.host(f"{setup} {show}")


def test_inherits_only_standard_descriptors_and_those_kept(world):
    with open(world.taxes) as file:
        fd = file.fileno()
        assert world.run("ls", "/proc/self/fd", pass_fds=[fd]).out.split() == ["0", "1", "2", "3"]
        assert world.python(f"print(open({fd}).read(), end='')", pass_fds=[fd], flags=["--keep-fd", fd]) == TAXES


def test_environment_has_no_secrets_unless_named(world):
    env = {"GITHUB_TOKEN": "secret-1", "AWS_SECRET_ACCESS_KEY": "secret-2", "EDITOR": "vi"}
    plain = world.run("env", env=env).out
    assert "secret-" not in plain
    assert {"EDITOR=vi", f"HOME={world.home}", "TERM=xterm"} <= set(plain.splitlines())

    named = world.run("env", env=env, flags=["--env", "GITHUB_TOKEN"]).out
    assert "GITHUB_TOKEN=secret-1" in named and "secret-2" not in named


def test_leftovers_get_term_and_then_kill(world):
    pids = world.sh("""
        mkfifo polite stubborn
        setsid sh -c 'trap "echo > got-term; exit" TERM; echo $$ > polite; sleep 300 & wait' &
        setsid sh -c 'trap "" TERM; echo $$ > stubborn; exec sleep 300' &
        cat polite stubborn""").split()
    assert [is_alive(pid) for pid in pids] == [False, False]
    assert (world.project / "got-term").exists()


@pytest.mark.parametrize("start", ["setsid", "nohup", "env"])
def test_job_that_ends_with_the_run_is_named(world, start):
    result = world.run("sh", "-c", f"{start} sleep 300 >/dev/null 2>&1 & until pgrep -xP $$ sleep; do :; done")
    [line] = result.err.splitlines()
    assert "/sleep was still running" in line and "keep the run open" in line
    assert not is_alive(int(result.out))


@pytest.mark.parametrize("stream", [subprocess.DEVNULL, subprocess.PIPE], ids=["null", "pipes"])
def test_standard_streams_can_be_reopened(world, stream):
    out = world.sh("cat /dev/null /dev/stdin; echo out > /dev/stdout; echo > /dev/stderr; echo > /dev/null; touch done",
                   stdin=stream, stdout=stream, stderr=stream)
    assert out == ("out\n" if stream == subprocess.PIPE else "")
    assert (world.project / "done").exists()


def test_standard_output_in_a_file_outside_can_be_reopened(world):
    log = world.documents / "log"
    with open(log, "w") as file:
        world.sh("echo logged > /dev/stdout", stdout=file)
    assert log.read_text() == "logged\n"


def test_starts_with_standard_input_closed(world):
    assert world.host("askfirst run -- sh -c 'echo x >> hello.txt; cat hello.txt' <&-") == "hello\nx\n"


def test_denial_without_a_terminal_does_not_change_the_status(world):
    assert world.sh("cat ~/Documents/taxes.txt || echo denied", timeout=None, stdin=subprocess.DEVNULL) == "denied\n"


@pytest.mark.parametrize("flags", [[], ["--seal"]], ids=["unsealed", "sealed"])
def test_proc_self_is_the_caller(world, flags):
    assert "/busybox" in world.sh("sh -c 'busybox cat /proc/self/maps; true'; true", flags=flags)
    assert world.python("""if True:
        import os, subprocess, threading
        def pid_in(folder):
            return int(open(f"/proc/{folder}/stat").read().split()[0])
        child = subprocess.Popen(["sleep", "300"])
        print(pid_in("self") == os.getpid(), f"PPid:\\t{os.getpid()}" in open(f"/proc/{child.pid}/status").read())
        threading.Thread(target=lambda: print(pid_in("thread-self") == threading.get_native_id())).start()
        """, flags=flags).split() == ["True"] * 3


def test_orphan_gets_the_same_answers_and_is_reaped(world):
    shell = world.start("sh")
    shell.send("mkfifo go; (sh -c 'echo $$; cat go; echo x > orphan; cat ~/Documents/taxes.txt' &); echo > go\n")
    orphan = shell.expect(r"(\d+)\n")[1]
    world.allow(world.request("read", world.documents))
    shell.expect(TAXES)
    assert (world.project / "orphan").read_text() == "x\n"
    wait_for(lambda: not os.path.exists(f"/proc/{orphan}"), "the orphan to be reaped")
    assert shell.status is None


def test_program_that_turns_dumping_off(world, mode):
    probe = world.probe(mode, flags=["--no-ask"])
    assert probe.syscall("prctl", 4, 0).outcome == "ok"  # PR_SET_DUMPABLE
    assert probe.attempt("append", "new.txt", "x") == "ok"
    assert (probe.cat("new.txt"), probe.cat(world.key)) == ("x", "EACCES")


def test_thousand_pipelines(world):
    result = world.run("sh", "-ec", "for n in $(seq 1000); do dash -c 'echo a | cat | cat'; done")
    assert result == (0, "a\n" * 1000, "")


@pytest.mark.parametrize("mode", ["shim", "static"])
def test_threads_spawn_children(world, mode):
    assert world.start_program(mode, "spawner").finish().out == "800\n"
    assert (world.project / "spawned").stat().st_size == 800


def test_no_stray_eintr_under_a_storm_of_signals(world):
    """Through ctypes, as Python's own wrappers would retry."""
    assert world.python("""if True:
        import ctypes, os, signal
        libc = ctypes.CDLL(None, use_errno=True)
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        calls = [lambda: libc.mkdir(b"d", 0o755), lambda: libc.close(libc.creat(b"d/a", 0o644)),
                 lambda: libc.rename(b"d/a", b"d/b"), lambda: libc.chmod(b"d/b", 0o600), lambda: libc.unlink(b"d/b"),
                 lambda: libc.lchmod(b"d", 0o700), lambda: libc.lutimes(b"d", None), lambda: libc.futimes(1, None),
                 lambda: libc.rmdir(b"d")]
        errors = {os.strerror(ctypes.get_errno()) for call in calls * 500 if call() < 0}
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(sorted(errors))""") == "[]\n"


def test_program_built_with_address_sanitizer(world):
    put(world.project / "a.c", '#include <stdio.h>\nint main(void) { return fputs("ran", fopen("out", "w")) < 0; }\n')
    assert world.sh("gcc -fsanitize=address a.c; ./a.out; cat out") == "ran"


def test_uses_no_namespaces(world):
    show = "readlink /proc/self/ns/user /proc/self/ns/mnt /proc/self/ns/pid /proc/self/ns/net; id"
    assert world.sh(show) == world.host(show)


def under_filter(world, call, action, *command):
    """Starts an unconfined command under a seccomp filter that answers one system call with `action`."""
    return world.spawn("python3", "-c", """if True:
        import ctypes, os, struct, sys
        seccomp, call, action = map(int, sys.argv[1:4])
        steps = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (6, 0, 0, action), (6, 0, 0, 0x7fff0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        libc = ctypes.CDLL(None)
        assert libc.prctl(38, 1, 0, 0, 0) == 0
        flags = 8 if action == 0x7fc00000 else 0
        assert libc.syscall(seccomp, 1, flags, struct.pack("HP", len(steps), ctypes.addressof(code))) >= 0
        sys.exit(os.spawnvp(os.P_WAIT, sys.argv[4], sys.argv[4:]))
        """, syscall_number("seccomp"), syscall_number(call), action, *command)


def test_launch_under_another_listener(world):
    result = under_filter(world, "acct", 0x7fc00000, "askfirst", "run", "--", "touch", "ran").finish(125)
    [line] = result.err.splitlines()
    assert "seccomp listener" in line and "start askfirst outside" in line
    assert not (world.project / "ran").exists()
    assert "start askfirst outside" in under_filter(world, "acct", 0x7fc00000, "askfirst", "doctor").finish(1).out


def test_launch_where_pidfd_getfd_is_refused(world):
    refuse = "pidfd_getfd", 0x50000 | errno.EPERM
    result = under_filter(world, *refuse, "askfirst", "run", "--", "cat", "hello.txt", world.key).finish(None)
    assert (result.status, result.out) in [(125, ""), (1, "hello\n")]
    assert "pidfd_getfd" in under_filter(world, *refuse, "askfirst", "doctor").finish(None).out


AS_ROOT = ["unshare", "--map-root-user"]


@pytest.mark.parametrize("answer", [errno.EPERM, 0], ids=["refused", "without-effect"])
def test_launch_with_capabilities_that_cannot_be_dropped(world, answer):
    world.run("true")  # so that the daemon does not start inside the namespace
    refuse = "capset", 0x50000 | answer
    show = "askfirst", "run", "--no-ask", "--", "grep", "CapEff", "/proc/self/status"
    result = under_filter(world, *refuse, *AS_ROOT, *show).finish(125)
    assert result.out == "" and "capset" in result.err and "ordinary user" in result.err
    assert "capset" in under_filter(world, *refuse, *AS_ROOT, "askfirst", "doctor").finish(1).out

    none = ["CapEff:", "0" * 16]
    assert under_filter(world, *refuse, *show).finish().out.split() == none
    assert world.spawn(*AS_ROOT, *show).finish().out.split() == none
