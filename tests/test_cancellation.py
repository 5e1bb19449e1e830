"""Each function that the shim replaces is a cancellation point exactly where the C library's own is."""
import os
import subprocess
from pathlib import Path

import pytest

from harness import put

CANCELLED = "cancelled, 0 left open"
RETURNED = "returned, 0 left open"

OPENS = ["open", "open_write", "open_large", "open_fortified", "openat", "openat_fortified", "creat", "fopen"]
TRANSFERS = ["sendto", "sendmsg", "sendmmsg", "recvfrom", "recvmsg"]
CAN_BLOCK = [*OPENS, "fopen_write", *TRANSFERS]
NEVER_CANCELLED = ["fopen_uncancellable", "opendir", "chmod", "flock"]
EVERY = [*CAN_BLOCK, "connect", "mkstemp", *NEVER_CANCELLED]


def outcomes(shell, when, functions, path, program="cancel", **options):
    """Maps each function to what programs/cancel.c says of it. `shell` is world.host or world.sh."""
    script = f"for function in {' '.join(functions)}; do {program} {when} $function {path}; done"
    return dict(zip(functions, shell(script, **options).splitlines(), strict=True))


@pytest.mark.parametrize("when", ["pending", "alone"])
@pytest.mark.parametrize("path", ["hello.txt", "missing/file", "resolv.conf"])
def test_pending_cancellation_acts_where_it_does_unconfined(world, when, path):
    put(world.project / "resolv.conf")
    unconfined = outcomes(world.host, when, EVERY, path)
    assert [function for function in EVERY if unconfined[function] != CANCELLED] == NEVER_CANCELLED
    assert outcomes(world.sh, when, EVERY, path) == unconfined


def test_cancelled_open_creates_nothing(world):
    assert world.sh("cancel pending creat new; cancel disabled creat other") == f"{CANCELLED}\n{RETURNED}\n"
    assert not (world.project / "new").exists()
    assert (world.project / "other").exists()


def test_thread_that_disabled_cancellation_is_left_alone(world):
    for shell in world.host, world.sh:
        assert outcomes(shell, "disabled", EVERY, "hello.txt") == dict.fromkeys(EVERY, RETURNED)


@pytest.mark.parametrize("flags", [[], ["--seal"]], ids=["shim", "sealed"])
def test_blocked_call_is_cancelled(world, flags):
    os.mkfifo(world.project / "fifo")
    expected = dict.fromkeys(CAN_BLOCK, CANCELLED)
    assert outcomes(world.host, "blocked", CAN_BLOCK, "fifo") == expected
    assert outcomes(world.sh, "blocked", CAN_BLOCK, "fifo", flags=flags) == expected


@pytest.mark.parametrize("function", ["open", "creat", "fopen"])
def test_call_that_waits_for_an_answer_is_cancelled(world, function):
    run = world.start("cancel", "input-ends", function, world.taxes)
    world.request()
    assert run.finish().out == CANCELLED + "\n"
    world.wait_until_settled()


@pytest.mark.parametrize("flags", [[], ["--seal"]], ids=["shim", "sealed"])
@pytest.mark.parametrize("path", ["hello.txt", "resolv.conf"])
def test_cancellation_during_an_open_that_succeeds_leaks_nothing(world, flags, path):
    """There is no unconfined run to compare with, since glibc before 2.41 does leak here."""
    put(world.project / "resolv.conf")
    functions = ["open", "open_write", "fopen"]
    assert outcomes(world.sh, "racing", functions, path, flags=flags) == dict.fromkeys(functions, CANCELLED)


def test_signal_handler_can_jump_out_of_an_open(world):
    os.mkfifo(world.project / "fifo")
    for shell in world.host, world.sh:
        assert shell("cancel jumping open fifo") == "exited, 0 left open\n"


def test_program_that_uses_musl_keeps_its_cancellation_points(world):
    source = Path(__file__).with_name("programs") / "cancel.c"
    subprocess.run(["musl-gcc", "-D_GNU_SOURCE", "-D_LARGEFILE64_SOURCE", "-o", world.bin / "cancel-musl", source],
                   check=True)
    os.mkfifo(world.project / "fifo")
    functions = ["open", "creat", "fopen", "opendir", "recvmsg"]

    unconfined = outcomes(world.host, "pending", functions, "hello.txt", "cancel-musl")
    assert (unconfined["fopen"], unconfined["opendir"]) == (RETURNED, CANCELLED)
    assert outcomes(world.sh, "pending", functions, "hello.txt", "cancel-musl") == unconfined
    assert world.sh("cancel-musl blocked open fifo") == CANCELLED + "\n"
