"""System V IPC works among a run's own processes, and reaches nothing outside."""
import glob
import os
import random

import pytest

IPC_PRIVATE, IPC_CREAT, IPC_EXCL, IPC_NOWAIT = 0, 0o1000, 0o2000, 0o4000
IPC_RMID, IPC_STAT, GETVAL = 0, 2, 12
BUFFER = b"\1" * 256
BY_INDEX = {"shm": [13, 15], "sem": [18, 20], "msg": [11, 13]}  # *_STAT and *_STAT_ANY
FAMILIES = pytest.mark.parametrize("family", ["shm", "sem", "msg"])


def get(probe, family, key, flags):
    size = [] if family == "msg" else [1]
    return probe.syscall(family + "get", key, *size, flags)


def control(probe, family, number, command):
    member = [0] if family == "sem" else []
    return probe.syscall(family + "ctl", number, *member, command, BUFFER).outcome


def uses(probe, family, number):
    """The outcomes of all the calls that use an object."""
    raise_by_one = b"\0\0\1\0\0\0"
    calls = {
        "shm": [("shmat", 0, 0)],
        "sem": [("semop", raise_by_one, 1), ("semtimedop", raise_by_one, 1, 0), ("semctl", 0, GETVAL)],
        "msg": [("msgsnd", BUFFER, 8, IPC_NOWAIT), ("msgrcv", BUFFER, 8, 0, IPC_NOWAIT)],
    }[family]
    outcomes = {probe.syscall(name, number, *arguments).outcome for name, *arguments in calls}
    return outcomes | {control(probe, family, number, IPC_STAT)}


@pytest.fixture
def key():
    return random.SystemRandom().randrange(1 << 20, 1 << 31)


@FAMILIES
def test_own_object_behaves_as_unconfined(world, family, key):
    def life(probe):
        seen = [get(probe, family, key, 0o600).outcome]
        number = get(probe, family, key, IPC_CREAT | 0o600).value
        seen += [get(probe, family, key, flags).value == number for flags in (0, IPC_CREAT, IPC_EXCL)]
        seen += [get(probe, family, key, IPC_CREAT | IPC_EXCL).outcome, uses(probe, family, number)]
        seen += [control(probe, family, number, IPC_RMID), get(probe, family, key, 0).outcome]
        return seen + [uses(probe, family, number)]  # A removed segment lasts while it is attached.

    probe = world.probe()
    assert life(probe) == life(world.unconfined_probe())
    assert probe.finish().err == ""


@FAMILIES
@pytest.mark.parametrize("owner", ["user", "another run"])
def test_object_from_outside_is_refused(world, family, key, owner):
    outside = world.unconfined_probe() if owner == "user" else world.probe()
    number = get(outside, family, key, IPC_CREAT | 0o666).value
    try:
        probe = world.probe()
        assert {get(probe, family, key, flags).outcome for flags in (0, IPC_CREAT)} == {"EACCES"}
        assert get(probe, family, key, IPC_CREAT | IPC_EXCL).outcome == "EEXIST"
        assert uses(probe, family, number) == {"EACCES"}
        assert control(probe, family, number, IPC_RMID) == "EACCES"
        [line] = probe.finish().err.splitlines()
        assert "System V" in line and "in one run" in line
        assert uses(outside, family, number) == {"ok"}
    finally:
        control(outside, family, number, IPC_RMID)


@FAMILIES
def test_objects_cannot_be_found_by_index_and_end_with_the_run(world, family):
    probe, outside = world.probe(), world.unconfined_probe()
    number = get(probe, family, IPC_PRIVATE, 0o600).value
    for command in BY_INDEX[family]:
        assert (control(outside, family, number, command), control(probe, family, number, command)) == ("ok", "EACCES")

    probe.finish()
    assert control(outside, family, number, IPC_STAT) == "EINVAL"


def test_fakeroot(world):
    script = "touch f; chown 3:5 f; stat -c %u:%g f"
    assert world.run("fakeroot-sysv", "sh", "-ec", script) == (0, "3:5\n", "")
    assert (world.project / "f").stat().st_uid == os.getuid()


def test_postgresql_over_a_socket_in_the_temporary_folder(world):
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"))
    assert world.run("sh", "-ec", f"""PATH={programs}:$PATH
        initdb --no-sync --auth=trust -D db > /dev/null
        pg_ctl -s -D db -l log -o "-F -k $TMPDIR -h ''" start
        psql -h "$TMPDIR" -Atc 'select 6 * 7' postgres
        pg_ctl -s -D db stop""").out == "42\n"
