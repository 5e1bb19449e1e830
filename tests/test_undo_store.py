"""The undo store: damage to it, a full disk, the room that it takes, and the command that shows it."""
import errno
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import put, wait_for
from harness.trees import Shell, changed, checkpoint, picture, way_back

MIB = 1 << 20


def room_taken(folder):
    """Each inode counts once."""
    return sum({(info := path.lstat()).st_ino: info.st_blocks * 512 for path in folder.rglob("*")}.values())


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def cut_to(share):
    return lambda path: os.truncate(path, min(int(path.stat().st_size * share), path.stat().st_size - 1))


@pytest.mark.parametrize("is_killed", [False, True], ids=["ended", "killed"])
def test_damaged_store_changes_nothing(world, is_killed):
    world.sh("echo earlier > earlier")
    for name in "edited", "deleted", "build/deleted":
        put(world.project / name, f"the old text of {name}\n")
    before = picture(world.project)
    run = Shell(world)
    run("echo new > edited; rm deleted build/deleted; echo new > made")
    if is_killed:
        run.process.signal(signal.SIGSTOP)
        world.stop_daemon(signal.SIGKILL)
        run.process.signal(signal.SIGKILL)
    run.process.finish(None)

    after = picture(world.project)
    files = [path for path in (world.state / "undo" / run.id).iterdir() if path.stat().st_size > 0]
    assert len(files) == 5
    for path in files:
        whole = shutil.copy2(path, world.root / "whole")
        for damage in cut_to(0), cut_to(0.5), cut_to(1), Path.unlink, *[flip_a_bit] * (path.name != "run"):
            damage(path)
            assert "damaged" in world.askfirst("undo", "--force", status=1).err
            assert picture(world.project) == after
            shutil.copy2(whole, path)

    world.askfirst("undo")
    assert picture(world.project) == before


def test_damaged_copy_is_not_shared_with_the_next_run(world):
    world.sh("echo one > hello.txt")
    world.askfirst("undo")
    for copy in world.state.glob("undo/shared/*"):
        flip_a_bit(copy)

    world.sh("echo two > hello.txt")
    world.askfirst("undo")
    assert (world.project / "hello.txt").read_text() == "hello\n"


def test_copy_and_record_are_synced_before_the_file_is_emptied(world):
    world.sh("true")
    trace = world.root / "trace"
    world.spawn("strace", "-fy", "-o", trace, "-e", "trace=fsync,fdatasync,openat", world.program, "run", "--",
                "sh", "-c", "echo new > hello.txt", env={"ASAN_OPTIONS": "detect_leaks=0"}).finish()

    steps = [r"fsync\(\d+<[^>]*/undo/\w+/[0-9a-f]{32}>", r"fsync\(\d+<[^>]*/undo/\w+>",
             r"fdatasync\(\d+<[^>]*/journal>", r"openat\(\d+</proc/\d+/fd>, \"\d+\", O_WRONLY\S*O_TRUNC"]
    assert re.search(".*".join(steps), trace.read_text(), re.DOTALL)


# A full disk

@pytest.fixture
def small_disk(world):
    """Puts the project and the state directory on one small file system. Returns a shell that runs there."""
    disk = world.home / "disk"
    disk.mkdir()
    keeper = world.spawn("unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec",
                         'mount -t tmpfs -o size=16m,mode=700 tmpfs "$0"; mkdir "$0/proj"; echo ready; exec cat', disk)
    keeper.expect("ready\n")
    world.entrance = ["nsenter", "--preserve-credentials", "--user", "--mount", "--target", keeper.pid]
    world.env["XDG_STATE_HOME"] = str(disk / "state")
    world.project = disk / "proj"
    seen = Path(f"/proc/{keeper.pid}/root{disk}")
    world.state = seen / "state/askfirst"
    original_spawn = world.spawn

    def spawn(*argv, **options):
        entrance, world.entrance = world.entrance, []
        try:
            return original_spawn(*entrance, "env", "--chdir", world.project, *argv, **options | {"cwd": disk})
        finally:
            world.entrance = entrance

    world.spawn = spawn
    yield seen
    world.stop_daemon()


def fill(disk):
    with pytest.raises(OSError) as caught:
        (disk / "filler").write_bytes(bytes(17 * MIB))
    assert caught.value.errno == errno.ENOSPC


def free_room(disk):
    return shutil.disk_usage(disk).free


@pytest.mark.kernel
def test_undo_works_on_a_full_disk(world, small_disk):
    put(small_disk / "proj/edited", "old")
    put(small_disk / "proj/deleted", "old")
    before = picture(small_disk / "proj")
    world.sh("echo new > edited; rm deleted; echo new > made")
    after = picture(small_disk / "proj")
    fill(small_disk)

    undone = world.askfirst("undo")
    assert picture(small_disk / "proj") == before
    world.askfirst("undo", way_back(undone))
    assert picture(small_disk / "proj") == after


def test_forced_undo_frees_the_file_that_filled_the_disk(world, small_disk):
    world.sh("cat /dev/zero > big || true")
    assert free_room(small_disk) < 2 * MIB

    assert "cannot be taken back" in world.askfirst("undo", "--force", "big").err
    assert not (small_disk / "proj/big").exists() and free_room(small_disk) > 8 * MIB


def test_deleting_on_a_full_disk_frees_the_room(world, small_disk):
    (small_disk / "proj/big").write_bytes(bytes(8 * MIB))
    run = Shell(world)
    run("echo new > made")
    fill(small_disk)

    run("rm big")
    assert free_room(small_disk) > 7 * MIB
    assert re.search("big .* could not be saved", run.finish().err)


def test_emptying_the_store_frees_a_full_disk(world, small_disk):
    (small_disk / "proj/big").write_bytes(bytes(8 * MIB))
    world.sh("rm big")
    world.stop_daemon()
    fill(small_disk)

    world.askfirst("store", "--empty")
    assert free_room(small_disk) > 7 * MIB


# The room that it takes

@pytest.mark.parametrize("folder, size", [("build", 2048), ("node_modules/x", 4096), ("data", 128 << 10)])
def test_source_is_saved_after_bulk_has_used_up_the_limit(world, folder, size):
    for number in range(MIB // size + 8):
        put(world.project / folder / str(number), "x" * size)

    result = world.run("sh", "-c", f"rm -r {folder}; echo new > hello.txt", env={"ASKFIRST_UNDO_MB": "1"})
    assert "could not be saved" in result.err
    world.askfirst("undo", "hello.txt")
    assert (world.project / "hello.txt").read_text() == "hello\n"


def test_equal_content_is_kept_once(world):
    content = os.urandom(4 * MIB)
    for name in "one", "two":
        (world.project / name).write_bytes(content)
    wait_for(lambda: time.time() > (world.project / "two").stat().st_ctime + 0.1, "the clock to move on")

    for _ in range(2):
        world.sh(": >> one; : >> two")
    world.sh("echo new > one; echo new > two")
    assert room_taken(world.state / "undo") < 6 * MIB

    world.askfirst("undo")
    assert (world.project / "one").read_bytes() == (world.project / "two").read_bytes() == content


@pytest.mark.kernel
@pytest.mark.parametrize("script", ["echo new > sparse", "rm sparse"])
def test_holes_are_kept(world, script):
    sparse = world.project / "sparse"
    with open(sparse, "wb") as file:
        file.seek(3 << 30)
        file.write(b"data")
        file.truncate(8 << 30)

    world.sh(script)
    world.askfirst("undo")
    assert sparse.stat().st_size == 8 << 30 and room_taken(world.project) + room_taken(world.state / "undo") < 3 * MIB
    with open(sparse, "rb") as file:
        assert os.pread(file.fileno(), 6, (3 << 30) - 1) == b"\0data\0"


def test_names_that_come_and_go_leave_the_store_small(world):
    run = world.python("""if True:
        import os
        os.rename("hello.txt", "kept")
        for number in range(6000):
            with open(f"passing{number}", "w") as file:
                file.write(str(number))
            os.rename(f"passing{number}", "last") if number % 1000 == 0 else os.unlink(f"passing{number}")
        print(os.environ["ASKFIRST_RUN"])""").strip()

    assert (world.state / "undo" / run / "journal").stat().st_size < 1_000_000
    assert changed(world) == {("renamed", "kept"), ("created", "last")}
    world.askfirst("undo")
    assert sorted(os.listdir(world.project)) == [".git", "hello.txt"]


def test_renamed_folder_is_one_record_and_goes_back_as_itself(world):
    for number in range(300):
        put(world.project / f"folder/{number % 10}/{number}")
    os.utime(world.project / "folder", (5, 5))
    before, folder = picture(world.project), (world.project / "folder").stat()

    run = world.sh("mkdir new; mv folder new/place; echo $ASKFIRST_RUN").strip()
    assert (world.state / "undo" / run / "journal").stat().st_size < 1000
    world.askfirst("undo")

    back = (world.project / "folder").stat()
    assert picture(world.project) == before and (back.st_ino, back.st_mtime) == (folder.st_ino, 5)


# Finding a run

def test_default_is_the_run_that_changed_the_project_last(world):
    early = Shell(world)
    early("echo early > first")
    world.sh("echo late > second")
    early("echo early > third")
    early.finish()

    world.askfirst("undo")
    assert sorted(os.listdir(world.project)) == [".git", "hello.txt", "second"]


def test_many_runs_need_no_more_descriptors(world):
    older = world.state / "undo" / world.sh("echo one > one; echo $ASKFIRST_RUN").strip()
    for number in range(100):
        shutil.copytree(older, older.with_name(f"{number:08x}"))
    latest = world.sh("echo two > two; echo $ASKFIRST_RUN").strip()

    assert f"Run {latest}" in world.host("ulimit -n 32; askfirst changes")


def test_history_follows_a_renamed_project(world):
    world.sh("echo new > hello.txt; mkdir new")
    former = world.project
    moved = world.project = former.rename(former.with_name("moved"))

    assert changed(world, cwd=moved / "new") == {("changed", "hello.txt"), ("created", "new/")}
    world.askfirst("undo")
    assert (moved / "hello.txt").read_text() == "hello\n" and not (moved / "new").exists()
    assert not former.exists()


def test_very_deep_tree_is_undone_both_ways(world):
    count = "find d | wc -l"
    world.python("import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')\nopen('leaf', 'w').write('x')")
    undone = world.askfirst("undo")
    assert not (world.project / "d").exists()

    world.askfirst("undo", way_back(undone))
    assert world.host(count) == "1501\n"
    subprocess.run(["rm", "-r", world.project / "d"], check=True)


# The command

def test_store_is_listed_and_emptied_but_for_live_runs(world):
    put(world.project / "large", "x" * 100_000)
    ended = world.sh("echo new > large; echo $ASKFIRST_RUN").strip()
    live = Shell(world)
    live("echo new > hello.txt")

    rows = {row["run"]: row for row in world.listing("store")}
    assert set(rows) == {ended, live.id}
    assert rows[ended]["bytes"] >= 100_000 and rows[ended]["project"] == str(world.project)

    assert re.search(rf"{ended} .* [\d.]+ KiB", world.askfirst("store").out)

    assert f"run {live.id} is still going" in world.askfirst("store", "--empty", status=1).err
    assert [row["run"] for row in world.listing("store")] == [live.id]
    assert all(path.stat().st_size < 100_000 for path in world.state.glob("undo/**/*"))
    world.askfirst("rewind", live.id)
    assert (world.project / "hello.txt").read_text() == "hello\n"
    assert "no undo data" in world.askfirst("store", "--empty", "../..", status=1).err


def test_run_cannot_rewind_empty_or_reach_its_own_store(world):
    run = Shell(world, flags=["--no-ask", "--write", world.home])
    run("echo new > hello.txt")
    moment = checkpoint(world)
    [socket] = world.state.glob("live/*")
    connect = f"python3 -c 'import socket; socket.socket(1, socket.SOCK_SEQPACKET).connect(\"{socket}\")'"

    for command in f"askfirst rewind {run.id}", "askfirst undo", "askfirst store --empty":
        assert "outside this run" in run(f"{command} 2>&1")
    for command in connect, f"rm {socket}", f"truncate -s 0 {world.state}/undo/{run.id}/journal":
        assert "Permission denied" in run(f"{command} 2>&1")

    world.host(connect)
    run("echo newer > hello.txt")
    world.askfirst("rewind", moment)
    assert (world.project / "hello.txt").read_text() == "new\n"


def test_file_that_has_no_room_to_come_back_is_not_cut(world, small_disk):
    put(small_disk / "proj/large", "x" * 3 * MIB)
    world.sh("echo new > large")
    fill(small_disk)

    assert "No space left" in world.askfirst("undo", status=1).out
    assert (small_disk / "proj/large").read_text() == "new\n"
