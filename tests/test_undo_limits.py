"""ASKFIRST_UNDO_MB limits what one command saves, and has no say in what the store keeps."""
import os
import re

import pytest

from harness import put, wait_for

MIB = 1 << 20


def edit(world, text, **options):
    """Rewrites hello.txt in a run, and returns that run's folder in the store."""
    run = world.sh(f"echo {text} > hello.txt; echo $ASKFIRST_RUN", **options).strip()
    return world.state / "undo" / run


def expired_run(world):
    """A run that is too old to keep. Pruning comes to it last, so once it is gone, pruning is over."""
    folder = world.state / "undo/0123abcd"
    os.utime(put(folder / "before"), (1e9, 1e9))
    put(folder / "run", f"(1, 'tester', b'{world.project}', 1000000000000000, '')\n")
    return folder


def inflate(folder, mebibytes):
    """Makes a run's folder count as this large. Each hard link counts in full, so it takes little room."""
    (folder / "1000").write_bytes(os.urandom(8 * MIB))
    for number in range(1, mebibytes // 8):
        os.link(folder / "1000", folder / str(1000 + number))


def prune(world, *starter, **options):
    """Has a new daemon prune the store. It is started by this askfirst command, or else by a run."""
    world.stop_daemon()
    expired = expired_run(world)
    if starter:
        world.askfirst(*starter, **options)
        options = {}
    edit(world, "other", cwd=world.sibling, **options)
    wait_for(lambda: not expired.exists(), "the store to be pruned")


@pytest.mark.parametrize("starter", [[], ["grants"]], ids=["run", "grants"])
@pytest.mark.parametrize("limit", ["0", "1"])
def test_command_that_starts_the_daemon_prunes_no_history(world, starter, limit):
    put(world.project / "large", "x" * 5 * MIB)
    world.sh("rm large")

    prune(world, *starter, env={"ASKFIRST_UNDO_MB": limit})

    world.askfirst("undo")
    assert (world.project / "large").stat().st_size == 5 * MIB


def test_run_with_a_higher_limit_does_not_push_the_others_out(world):
    first = edit(world, "one")
    second = edit(world, "two", env={"ASKFIRST_UNDO_MB": "8192"})
    inflate(second, 5000)

    prune(world)

    for folder in second, first:
        world.askfirst("undo", folder.name)
    assert (world.project / "hello.txt").read_text() == "hello\n"


def test_higher_limit_does_not_enlarge_the_store(world):
    folders = [edit(world, number) for number in range(5)]
    for folder in folders:
        inflate(folder, 1000)

    prune(world, env={"ASKFIRST_UNDO_MB": "8192"})

    assert [folder.exists() for folder in folders] == [False, True, True, True, True]


def test_limit_holds_for_its_own_run_alone(world):
    world.stop_daemon()
    unsaved = edit(world, "one", env={"ASKFIRST_UNDO_MB": "0"})
    edit(world, "two")

    assert re.search(r"hello.txt +not saved", world.askfirst("changes", unsaved.name).out)
    world.askfirst("undo")
    assert (world.project / "hello.txt").read_text() == "one\n"


@pytest.mark.parametrize("value", ["abc", "-1", "1G", "1.5", " 1", "4294967296"])
def test_value_that_is_not_understood_is_reported(world, value):
    env = {"ASKFIRST_UNDO_MB": value}
    message = f"ASKFIRST_UNDO_MB is '{value}', but must be a whole number of MiB"

    assert message in world.run("sh", "-c", "echo new > hello.txt", env=env).err
    assert message in world.askfirst("undo", env=env).err
    assert (world.project / "hello.txt").read_text() == "hello\n"


@pytest.mark.parametrize("value", ["2048", ""])
def test_good_value_is_taken_in_silence(world, value):
    assert "ASKFIRST_UNDO_MB" not in world.run("true", env={"ASKFIRST_UNDO_MB": value}).err
