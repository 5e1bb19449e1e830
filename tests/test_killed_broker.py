"""What a killed broker leaves behind is cleared up, and nothing else is."""
import contextlib
import os
import resource
import signal
import socket
import struct
import tempfile
from pathlib import Path

import pytest
from gi.repository import GLib

from harness import AGENT, KEY, is_alive, put, wait_for

NO_ASK = ["--no-ask"]
LABEL = (1 << 40) + os.getpid()

# It leaves a grandchild in a session of its own that ignores SIGTERM, and a folder that its owner has closed.
SLEEPER = """
    mkdir -p $TMPDIR/closed/inner; chmod 0 $TMPDIR/closed; ln -s ~/Documents $TMPDIR/link
    (trap '' TERM; setsid sh -c 'echo $$ $TMPDIR; exec sleep 300' &)
    read end"""


def start_sleeper(world):
    run = world.start("sh", "-c", SLEEPER, flags=NO_ASK)
    pid, temporary = run.expect(r"(\d+) (/tmp/\S+)\n").groups()
    return run, int(pid), Path(temporary)


def cleanups(world):
    return [entry for entry in world.listing("log") if entry["event"] == "cleanup"]


@contextlib.contextmanager
def daemon_stopped(world):
    world.may_ask, daemon = True, world.daemon_pid()
    os.kill(daemon, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(daemon, signal.SIGCONT)


@pytest.mark.parametrize("history", ["plain", "new-daemon", "long-dead"])
def test_orphans_and_folder_go(world, history):
    other, other_orphan, other_temporary = start_sleeper(world)
    run, orphan, temporary = start_sleeper(world)
    if history == "new-daemon":
        world.stop_daemon(signal.SIGKILL)
    wait_for(lambda: len(world.listing("ps")) == 2, "both runs to be known")
    [listed] = [listed for listed in world.listing("ps") if listed["pid"] == run.pid]

    with daemon_stopped(world) if history == "long-dead" else contextlib.nullcontext():
        run.signal(signal.SIGKILL)
        if history == "long-dead":
            os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)

    [entry] = wait_for(lambda: cleanups(world), "the cleanup")
    assert not is_alive(orphan) and not temporary.exists()
    assert (entry["run"], entry["agent"], entry["target"]) == (listed["id"], AGENT, str(temporary))
    assert entry["count"] >= 1
    assert world.listing("log", "--event", "cleanup") == [entry]
    assert world.taxes.exists()

    assert is_alive(other_orphan) and other_temporary.exists()
    other.send("\n")
    other.finish()
    wait_for(lambda: not world.listing("ps"), "the other run to end")
    assert cleanups(world) == [entry]


@pytest.mark.kernel
def test_orphan_gains_nothing_before_it_is_ended(world):
    run = world.start("sh", "-c", """
        exec 3<&0
        (read go <&3; read key < ~/.ssh/id_ed25519; echo "tried $key"; read end <&3) &
        echo ready; wait""", flags=NO_ASK)
    run.expect("ready\n")
    with daemon_stopped(world):
        run.signal(signal.SIGKILL)
        wait_for(lambda: run.status, "the broker to die")
        run.send("go\n")
        wait_for(lambda: run.has_news(), "the orphan's attempt")
    assert "tried" in run.out and KEY.strip() not in run.out
    wait_for(lambda: cleanups(world), "the cleanup")


@pytest.fixture
def temporary(world):
    """A folder such as a broker makes."""
    with tempfile.TemporaryDirectory(dir="/tmp") as unique:
        folder = Path(f"/tmp/askfirst-run-{unique[-6:]}")
        put(folder / "file")
        yield folder
        world.remove(folder)


def start_broker(world, temporary, label=LABEL):
    """A process that registers a run, loses its connection, and lives until its input ends."""
    fields = f"'id': <'b35d15dd'>, 'agent': <'{AGENT}'>, 'temporary': <b'{temporary}'>, 'label': <int64 {label}>"
    frame = GLib.Variant.parse(None, f"(uint32 1, 'Register', <({{{fields}}},)>)").get_data_as_bytes().get_data()
    world.pending()
    broker = world.spawn("python3", "-c", f"""if True:
        import socket, sys
        for _ in range(2):
            with socket.socket({int(socket.AF_UNIX)}) as daemon:
                daemon.connect({str(world.state / "brokers")!r})
                daemon.sendall({struct.pack("I", len(frame)) + frame!r})
                assert b"Error" not in daemon.recv(4096)
                daemon.shutdown(socket.SHUT_WR)
                daemon.recv(1)
        print("disconnected", flush=True)
        sys.stdin.read()""")
    broker.expect("disconnected\n")
    return broker


def labelled_run(world):
    """A live run, and the label that its processes bear."""
    run, pid, _ = start_sleeper(world)
    return pid, resource.prlimit(pid, 10)[1]  # RLIMIT_LOCKS


def test_broker_that_has_only_lost_its_connection_keeps_its_run(world, temporary):
    pid, label = labelled_run(world)
    broker = start_broker(world, temporary, label)
    world.run("true")
    assert is_alive(pid) and (temporary / "file").exists() and not cleanups(world)

    broker.finish()
    wait_for(lambda: cleanups(world), "the cleanup")
    assert not is_alive(pid) and not temporary.exists()
    assert len(cleanups(world)) == 1


@pytest.mark.parametrize("wrapper", [[], ["setpriv", "--no-new-privs"]], ids=["plain", "no-new-privs"])
def test_unconfined_process_with_the_label_is_spared(world, temporary, wrapper):
    bystander = world.spawn("prlimit", f"--locks={LABEL}", *wrapper, "sh", "-c", "echo ready; cat")
    bystander.expect("ready\n")
    confined = "Seccomp:\t2" in Path("/proc/self/status").read_text() and bool(wrapper)  # as in some containers

    start_broker(world, temporary).finish()
    wait_for(lambda: cleanups(world), "the cleanup")
    assert not temporary.exists()
    assert is_alive(bystander.pid) != confined


def test_only_a_folder_that_a_broker_makes_is_removed(world, temporary):
    lookalike = put(world.home / temporary.name / "file").parent
    for folder in world.documents, lookalike, temporary:
        start_broker(world, folder).finish()
    wait_for(lambda: cleanups(world), "the cleanup")
    assert [entry["target"] for entry in cleanups(world)] == [str(temporary)]
    assert world.taxes.exists() and (lookalike / "file").exists()
