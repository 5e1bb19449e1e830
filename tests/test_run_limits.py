"""
A run stays within its limits. In a session with a systemd of the user's, ASKFIRST_TEST_BUS names its runtime folder,
and the same tests then run with a cgroup; scripts/test-kernels does that.
"""
import os
import re
import signal
import time
from pathlib import Path

import pytest

from harness import AGENT, TAXES, is_alive, put, wait_for
from harness.agent import agent_running, make_agent, results

SYSTEMD = os.environ.get("ASKFIRST_TEST_BUS")
MEGABYTE = 1 << 20
KILLED = -signal.SIGKILL
HOG = "greedy memory 300"
PS_TOKEN = "hunter2-hunter2"


@pytest.fixture(autouse=True)
def session(world):
    if SYSTEMD:
        for name in "bus", "systemd":
            (world.runtime / name).symlink_to(Path(SYSTEMD, name))


def live(world):
    [run] = world.listing("ps")
    return run


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


# What the user writes

@pytest.mark.parametrize("flag, values", [
    ("--memory", ["lots", "", "0", "-1G", "500", "4X", "1e9", "99999999T"]),
    ("--cpus", ["many", "0", "-2", "nan", "0.01", "1,5"]),
    ("--processes", ["0", "-1", "1.5", "99999999999999999999"]),
    ("--time", ["-1", "0", "soon", "2x", "1 30m"]),
])
def test_bad_limit_is_named_and_nothing_starts(world, flag, values):
    for value in values:
        assert f"{flag} {value}: give " in world.run("touch", "ran", flags=[flag, value], status=125).err
    assert not (world.project / "ran").exists()


def test_run_within_its_limits_is_left_alone(world):
    flags = ["--memory", "1.5g", "--cpus", "2", "--processes", "50", "--time", "1h30m"]
    assert world.run("sh", "-c", "echo a | cat; exit 7", flags=flags, status=7)[1:] == ("a\n", "")


@pytest.mark.parametrize("line, cause", [("memory = lots", "memory = lots: give a size"), ("disk = 1G", "'disk'")])
def test_bad_limit_in_a_file_gives_its_line(world, line, cause):
    for path in world.project / ".askfirst", world.config / f"{AGENT}.ini":
        put(path, f"[limit]\n\n{line}\n")
        said = world.run("true", status=125).err
        assert f"{path}:3: " in said and cause in said
        path.unlink()


def limit_that_ends_hog(world, *flags):
    return re.search(r"memory limit of (\w+)", world.run(*HOG.split(), flags=flags, status=KILLED).err)[1]


def test_lowest_file_holds_and_only_a_flag_raises_it(world):
    put(world.config / f"{AGENT}.ini", "\ufeff[ Limit ]\r\nMEMORY : 40 mb ; small\r\n")
    assert limit_that_ends_hog(world) == "40M"

    put(world.project / ".askfirst", "[limit]\nmemory = 8G\n")
    assert limit_that_ends_hog(world) == "40M"
    put(world.project / ".askfirst", "[limit]\nmemory = 30M\n")
    assert limit_that_ends_hog(world) == "30M"
    assert "[limit] memory = 30M" in world.askfirst("trust").out
    assert limit_that_ends_hog(world, "--memory", "50M") == "50M"


def test_limit_that_cannot_be_enforced_stops_the_launch(world):
    blind = {"LD_PRELOAD": str(world.bin / "unlisted-proc.so"),
             "ASAN_OPTIONS": world.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
    world.run("true")
    said = world.run("touch", "ran", flags=["--memory", "1G"], env=blind, status=125).err
    assert "cannot enforce the run's limits" in said and "/proc" in said
    assert not (world.project / "ran").exists()
    world.run("touch", "ran", env=blind)


def test_doctor_says_which_way_is_used(world):
    [row] = [row for row in world.listing("doctor") if row["check"] == "limits"]
    assert row["status"] == "ok"
    if SYSTEMD:
        assert row["detail"] == "a cgroup from the user's systemd"
    else:
        assert row["detail"].startswith("askfirst watches")


# Time

def test_time_ends_everything_and_exits_124(world):
    run = world.start("sh", "-c", "trap '' TERM; setsid sleep 200 & echo $!; wait", flags=["--time", "2s"])
    result = run.finish(124)
    assert "time limit of 2s" in result.err
    assert not any(is_alive(int(pid)) for pid in result.out.split())


def test_time_ends_a_run_that_waits_for_an_answer(world):
    world.may_ask = True
    assert world.run("cat", world.taxes, flags=["--time", "1"], status=124).out == ""
    world.wait_until_settled()


# Memory

@pytest.mark.parametrize("hog", [HOG, "greedy hidden 300", f"setsid -f {HOG}; sleep 200",
                                 "for i in 1 2 3 4 5 6; do greedy memory 25 & done; wait"])
def test_memory_ends_the_command_and_tells_model_and_user(world, hog):
    make_agent(world)
    argv = agent_running(hog, "echo next")
    argv[2] = f"if True:\n    ballast = b'x' * {40 * MEGABYTE}\n" + argv[2]  # The agent is the largest process.
    run = world.start(*argv, flags=["--memory", "130M"])

    ended, following = results(run)
    assert ended.status == KILLED
    assert re.fullmatch(r"askfirst: this command was ended.* memory limit of 130M.*--memory\n", ended.err)
    assert following == (0, "next\n", "")
    assert re.fullmatch(rf"askfirst: the run reached its memory limit of 130M.*{re.escape(hog)}.*\n", run.err)


def test_memory_spares_the_modest_command(world):
    script = f"greedy memory 10 > modest & until test -s modest; do sleep 0.02; done; {HOG}; echo $?; kill $!"
    assert world.run("sh", "-c", script, flags=["--memory", "100M"]).out.endswith("137\n")


def test_shell_sees_its_job_killed_and_not_stopped(world):
    terminal = world.terminal("bash", "--norc", "-i", flags=["--memory", "100M"])
    terminal.send(f"{HOG}; echo status $?; exit\n")
    assert terminal.expect(r"status (\d+)")[1] == "137"
    assert "memory limit of 100M" in terminal.finish().out


def test_line_reaches_the_runs_standard_error_without_commands(world):
    [line] = world.run("sh", "-c", f"exec 2> /dev/null; {HOG}; true", flags=["--memory", "100M"]).err.splitlines()
    assert line.endswith(f"was ended: {HOG}")


def test_line_that_a_program_has_drawn_over_is_said_again(world):
    terminal = world.terminal("sh", "-c", f"{HOG}; printf '\\033[2J'", flags=["--memory", "100M"])
    assert f"was ended: {HOG}" in terminal.finish().out.rpartition("\033[2J")[2]


def test_memory_ends_a_run_whose_first_process_takes_it(world):
    assert "the run was ended" in world.run(*HOG.split(), flags=["--memory", "100M"], status=KILLED).err
    world.start(*HOG.split(), flags=["--memory", "400M"]).expect("full")


def test_shared_memory_counts_once(world):
    """The hog's end shows that the watcher has looked, with all nine sharers there."""
    script = f"greedy shared 40 > shared & until test -s shared; do sleep 0.02; done; {HOG}; kill $!"
    said = world.run("sh", "-c", script, flags=["--memory", "150M"]).err
    assert re.findall(r"was ended: (.*)", said) == [HOG]


def test_giving_up_the_label_escapes_nothing(world):
    said = world.run("bash", "-c", f"(ulimit -x 1; exec setsid {HOG}); true", flags=["--memory", "100M"]).err
    assert f"was ended: {HOG}" in said


def test_ended_command_is_shown_without_secrets_or_escapes(world):
    make_agent(world)
    run = world.start(*agent_running(f"{HOG} # \033]0;x\a {PS_TOKEN}"), flags=["--memory", "100M"],
                      env={"MY_SECRET": PS_TOKEN})
    results(run)
    assert HOG in run.err and "\033" not in run.err and PS_TOKEN not in run.err


# Processes

@pytest.mark.parametrize("bomb", ["greedy bomb 200", "greedy threads 200", "setsid -f greedy bomb 200; sleep 200"])
def test_too_many_processes_end_the_command(world, bomb):
    make_agent(world)
    run = world.start(*agent_running(bomb, "echo next | cat"), flags=["--processes", "40"])
    ended, following = results(run)
    assert ended.status == KILLED and "limit of 40 processes" in ended.err
    assert following == (0, "next\n", "")
    assert "--processes" in run.err and "still running" not in run.err


def test_processes_up_to_the_limit_are_allowed(world):
    run = world.start("greedy", "bomb", 39, flags=["--processes", "40"])
    run.expect("full")
    wait_for(lambda: live(world)["processes"] == 40, "all to start")
    world.askfirst("stop", live(world)["id"])
    assert run.finish(-signal.SIGTERM).err == ""


def test_fork_bomb_without_a_limit_leaves_room_to_stop_it(world):
    """A user namespace counts its processes by themselves, so the user's limit here is a small one."""
    script = """askfirst run --agent tester -- sh -c "trap '' TERM; greedy bomb 500" &
                read go; askfirst stop $(askfirst ps | awk 'NR == 2 { print $1 }'); wait $!; echo "ended $?" """
    user = world.spawn("unshare", "--map-current-user", "prlimit", "--nproc=200", "sh", "-c", script)
    user.expect("full")
    user.send("go\n")
    assert user.finish().out == "full\nended 137\n"


# CPU

def test_cpus_hold_even_for_a_program_that_takes_all_cores(world):
    """A run is ahead of its share until it has been held, so this waits for a moment at which it is not."""
    started = time.monotonic()
    run = world.start("sh", "-c", "echo ready; greedy spin 2 100000", flags=["--cpus", "0.25"])
    run.expect("ready")
    wait_for(lambda: 0.5 < live(world)["cpu"] < 0.3 * (time.monotonic() - started), "the run to be within its share")

    world.askfirst("stop", live(world)["id"])
    assert run.finish(-signal.SIGTERM).err == ""


def start_crowd(world, share):
    """Sixty busy processes on the broker's own core, where they keep it waiting whenever they are let go."""
    script = "for i in {1..60}; do (while ((SECONDS < 100)); do :; done) & done; wait"
    core = min(os.sched_getaffinity(0))
    return world.spawn("taskset", "-c", core, world.program, "run", "--agent", AGENT, "--cpus", share, "--",
                       "bash", "-c", script)


def test_cpus_hold_for_many_busy_processes(world):
    """They stand still for longer than one hold, unless a busy computer keeps them near their share anyway."""
    started = time.monotonic()
    run = start_crowd(world, 0.1)
    wait_for(lambda: world.listing("ps"), "the run")

    def is_held_back():
        used = live(world)["cpu"]
        time.sleep(1)
        return live(world)["cpu"] == used or used < 0.12 * (time.monotonic() - started)

    wait_for(lambda: live(world)["cpu"] > 1.5, "the run to be in debt")
    wait_for(is_held_back, "the run to be held back")

    world.askfirst("stop", live(world)["id"])
    assert run.finish(-signal.SIGTERM).err == ""


def test_signal_reaches_a_run_that_is_far_over_its_share(world):
    run = start_crowd(world, 0.1)
    wait_for(lambda: world.listing("ps"), "the run")
    wait_for(lambda: live(world)["cpu"] > 1.5, "the run to be in debt")

    run.signal(signal.SIGTERM)
    run.finish(-signal.SIGTERM)


def test_run_that_is_held_keeps_its_prompt_and_can_be_stopped(world):
    run = world.start("sh", "-c", f"greedy spin 1 100000 & cat {world.taxes}; wait", flags=["--cpus", "0.1"])
    request = world.request()
    used = live(world)["cpu"]
    wait_for(lambda: live(world)["cpu"] > used + 0.15, "the run to be held a few times")
    world.allow(request)
    run.expect(TAXES)

    world.askfirst("stop", live(world)["id"])
    run.finish(-signal.SIGTERM)


def test_shell_does_not_see_its_job_being_held(world):
    terminal = world.terminal("bash", "--norc", "-i", flags=["--cpus", "0.3"])
    terminal.send("greedy spin 1 1500; echo status $?; exit\n")
    assert terminal.expect(r"status (\d+)")[1] == "0"
    assert "Stopped" not in terminal.finish().out


# The run has no say

def test_whole_run_stops_with_its_broker(world):
    script = "setsid sleep 200 & echo pids $PPID $!; until test $(ps -o sid= $!) = $!; do :; done; kill -STOP $$; cat"
    terminal = world.terminal("sh", "-c", script, flags=["--memory", "1G"])
    child = int(terminal.expect(r"pids \d+ (\d+)\s")[1])
    wait_for(lambda: state_of(terminal.pid) == state_of(child) == "T", "both to stop")

    terminal.signal(signal.SIGCONT)
    wait_for(lambda: state_of(child) == "S", "the child to go on")


def test_no_grant_opens_the_cgroups(world):
    world.grant("write", "/sys")
    assert world.why("write", "/sys/kernel/x")["verdict"] == "allow"
    assert world.why("write", "/sys/fs/cgroup/user.slice/cgroup.procs")["verdict"] == "deny"
    assert world.why("read", "/sys/fs/cgroup/cpu.max")["verdict"] == "allow"


# The log

def logged(world):
    wait_for(lambda: world.listing("log", "--event", "end"), "the run's end")
    entries = world.listing("log", "--event", "limit")
    return [(entry["target"], entry["reason"], entry["command"], entry["count"]) for entry in entries]


@pytest.mark.parametrize("has_commands", [True, False])
def test_ended_command_is_logged_without_secrets(world, has_commands):
    if has_commands:
        make_agent(world)
    results(world.start(*agent_running(["greedy", "memory", 300, PS_TOKEN]), flags=["--memory", "100M"],
                        env={"MY_SECRET": PS_TOKEN}))

    assert logged(world) == [("--memory 100M", "command ended", f"{HOG} ***", 1)]
    assert re.search(r"limit .*--memory 100M +greedy", world.askfirst("log").out)
    world.askfirst("log", "--verify")


def test_ended_run_is_logged_before_its_end(world):
    world.run("sleep", "200", flags=["--time", "1"], status=124)

    assert logged(world) == [("--time 1s", "run ended", None, 1)]
    assert [entry["event"] for entry in world.listing("log")][-2:] == ["limit", "end"]


@pytest.mark.skipif(SYSTEMD is not None, reason="a cgroup refuses the forks")
def test_limit_that_acts_again_and_again_is_counted(world):
    script = """if True:
        import os, time
        for _ in range(130):
            if os.fork() == 0:
                time.sleep(200)
                os._exit(0)
        for _ in range(130):
            os.wait()
    """
    said = world.run("python3", "-c", script, flags=["--processes", "1"]).err
    assert "limits acted 130 time(s)" in said
    assert [(reason, count) for _, reason, _, count in logged(world)] == [("command ended", 1)] * 100 + [("others", 30)]


# ps

@pytest.mark.parametrize("has_commands", [True, False])
def test_ps_shows_usage_and_the_running_command(world, has_commands):
    if has_commands:
        make_agent(world)
    script = f"greedy spin 1 200; greedy memory 50 > full; true {PS_TOKEN} \033[2J"
    world.start(*agent_running("true", script), env={"MY_SECRET": PS_TOKEN})
    wait_for(lambda: (world.project / "full").exists() and (world.project / "full").read_text(), "the memory")

    run = live(world)
    assert 50 * MEGABYTE < run["memory"] < 90 * MEGABYTE
    assert run["processes"] == 3 and run["cpu"] > 0
    assert "greedy memory 50" in run["running"] and PS_TOKEN not in run["running"]

    table = world.askfirst("ps").out
    assert re.search(r"MEMORY +CPU +PROCESSES.*RUNNING\n.* \d\d(\.\d)?M +\d+s +3 ", table) and "\033" not in table


def test_ps_of_an_idle_run_on_a_terminal(world):
    world.terminal("sh", "-c", "echo ready; read line").expect("ready")
    run = live(world)
    assert (run["processes"], run["running"]) == (1, None)
