"""What holds only with a cgroup from the user's systemd. tests/kernels/limits.sh runs this."""
import os
import signal
import socket
from pathlib import Path

from harness import is_alive, wait_for
from harness.agent import agent_running, make_agent, results
from test_run_limits import KILLED, MEGABYTE, HOG, session  # noqa: F401

LIMITS = ["--memory", "256M", "--cpus", "1.5", "--processes", "30"]


def cgroup_of(pid):
    return Path("/sys/fs/cgroup" + Path(f"/proc/{pid}/cgroup").read_text().strip().removeprefix("0::"))


def test_run_has_a_cgroup_without_its_broker(world):
    run = world.start("sh", "-c", "echo $$; read line", flags=LIMITS)
    cgroup = cgroup_of(run.expect(r"(\d+)\n")[1])
    assert cgroup.parent.name == f"askfirst-{world.listing('ps')[0]['id']}.scope"
    assert cgroup_of(run.pid) == cgroup_of(os.getpid())

    world.host("systemctl --user daemon-reload")
    limits = [(cgroup / name).read_text().strip() for name in ("memory.high", "memory.max", "cpu.max", "pids.max")]
    assert limits == [str(256 * MEGABYTE), str(288 * MEGABYTE), "150000 100000", "30"]

    run.send("\n")
    assert run.finish().err == ""
    wait_for(lambda: not cgroup.parent.exists(), "systemd to remove the scope")


def test_run_without_limits_gets_no_cgroup(world):
    assert world.sh("cat /proc/self/cgroup") == Path("/proc/self/cgroup").read_text()


def test_run_cannot_lift_its_limits_or_leave(world):
    world.grant("write", "/sys/fs")
    world.grant("socket", world.runtime / "bus")
    run = world.start("sh", flags=LIMITS)
    run.send("echo $$\n")
    pid = run.expect(r"(\d+)\n")[1]
    cgroup = cgroup_of(pid)

    attempts = [f"echo max > {cgroup}/pids.max", f"mkdir {cgroup.parent}/out",
                f"echo {pid} > {cgroup.parent}/out/cgroup.procs", "systemd-run --user --scope --quiet true"]
    for attempt in attempts:
        run.send(f"{attempt} && echo done || echo refused\n")
        assert run.expect("done|refused")[0] == "refused", attempt
        assert cgroup_of(pid) == cgroup
        world.host(attempt)
        world.host(f"echo {pid} > {cgroup}/cgroup.procs")


def test_kernel_refuses_the_fork_that_is_one_too_many(world):
    result = world.run("sh", "-c", "echo a | cat", flags=["--processes", "1"], status=2)
    assert "Cannot fork" in result.err and "could not start more" in result.err
    assert world.sh("echo a | cat", flags=["--processes", "3"]) == "a\n"


def test_refused_fork_is_reported_though_the_run_is_gone_at_the_next_look(world):
    run = world.start("sh", "-c", "echo $$; read line; echo a | cat", flags=["--processes", "1"])
    shell = run.expect(r"(\d+)\n")[1]
    os.kill(run.pid, signal.SIGSTOP)
    run.send("\n")
    wait_for(lambda: not is_alive(shell), "the shell to give up")

    # By the end of a reload, systemd has removed each scope that is empty.
    world.host("systemctl --user daemon-reload")
    os.kill(run.pid, signal.SIGCONT)
    assert "could not start more" in run.finish(2).err


def test_scope_goes_when_its_broker_is_killed(world):
    run = world.start("sh", "-c", "echo $$; read line", flags=LIMITS)
    scope = cgroup_of(run.expect(r"(\d+)\n")[1]).parent
    os.kill(run.pid, signal.SIGKILL)
    wait_for(lambda: not scope.exists(), "systemd to remove the scope")


def test_file_in_memory_counts(world):
    make_agent(world)
    ended, following = results(world.start(*agent_running("greedy memfd 300", "true"), flags=["--memory", "100M"]))
    assert ended.status == KILLED and "memory limit" in ended.err
    assert following.status == 0


def test_cache_of_files_does_not_count(world):
    result = world.run("sh", "-c", "head -c 150M /dev/zero > $TMPDIR/big; wc -c < $TMPDIR/big",
                       flags=["--memory", "50M"])
    assert result[1:] == (f"{150 * MEGABYTE}\n", "")


def test_watcher_steps_in_when_systemd_does_not_answer(world):
    (world.runtime / "bus").unlink()
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(world.runtime / "bus"))

    said = world.run(*HOG.split(), flags=["--memory", "100M"], status=KILLED).err
    assert "gets no cgroup" in said and "memory limit of 100M" in said
    assert [row["status"] for row in world.listing("doctor") if row["check"] == "limits"] == ["warning"]
