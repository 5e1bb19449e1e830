"""Undo and rewind take back only what the run did, and stop before anyone else's work."""
import pytest

from harness import put
from harness.trees import Shell, changed, checkpoint, picture, way_back


def assert_stops(world, *command, naming):
    before = picture(world.project)
    stopped = world.askfirst(*command, status=1)
    assert naming in stopped.out and "nothing was changed" in stopped.err
    assert picture(world.project) == before
    return stopped


@pytest.fixture
def run(world):
    world.host("git add .; git commit -qm one")
    return Shell(world)


@pytest.mark.parametrize("first, mine, then, naming", [
    ("mkdir n", "mv ~/Documents/taxes.txt n", ":", "n/taxes.txt"),
    ("mkdir n", "echo mine > n/mine", "mv n/mine moved", "n/mine"),
    ("mkdir n", "echo mine > n/mine", "rm -r n", "n/mine"),
    ("echo run >> hello.txt", "echo mine >> hello.txt", ":", "hello.txt"),
    ("echo run >> hello.txt", "echo mine >> hello.txt", "echo run >> hello.txt", "hello.txt"),
    ("echo run >> hello.txt", "echo mine >> hello.txt", "sed -i s/run/ran/ hello.txt", "hello.txt"),
    ("echo run > new", "sed -i '$a mine' new", "mv new newer", "newer"),
    ("exec 3>> hello.txt; echo run >&3", "echo mine >> hello.txt", "echo run >&3", "hello.txt"),
    ("exec 3>> hello.txt 4>> hello.txt; echo run >&4", "echo mine >> hello.txt", ":", "hello.txt"),
    ("rm hello.txt", "echo mine > hello.txt", ":", "hello.txt"),
    ("echo run > a; git add a", "echo mine > b; git add b", ":", ".git/index"),
])
def test_work_during_the_run_stops_a_rewind_and_an_undo(world, run, first, mine, then, naming):
    run(f"echo run > unrelated; {first}")
    world.host(mine)
    run(then)
    assert_stops(world, "rewind", run.id, naming=naming)
    run.finish()
    assert_stops(world, "undo", naming=naming)

    left = picture(world.project)
    forced = world.askfirst("undo", "--force", status=None)
    assert not (world.project / "unrelated").exists()
    world.askfirst("undo", way_back(forced))
    assert picture(world.project) == left


def test_work_beside_the_runs_stays(world, run):
    put(world.project / "src/a", "a")
    run("mv src lib; echo run > lib/a; echo run > new")
    world.host("echo mine > lib/mine; echo mine >> hello.txt")
    run("echo run >> hello.txt")
    run.finish()

    world.askfirst("undo")
    assert {name: facts[1] for name, facts in picture(world.project, [".git"]).items() if facts[1:]} == {
        "hello.txt": b"hello\nmine\n", "src/a": b"a", "src/mine": b"mine\n"}


def test_work_before_a_checkpoint_is_not_in_the_way(world, run):
    run("exec 3>> hello.txt; echo run >&3")
    world.host("echo mine >> hello.txt")
    moment = checkpoint(world)
    run("echo later >&3")
    world.askfirst("rewind", moment)
    assert (world.project / "hello.txt").read_text() == "hello\nrun\nmine\n"


@pytest.mark.parametrize("by_run", [False, True])
def test_commit_on_top_of_the_runs_is_named_and_kept(world, run, by_run):
    run("echo two > hello.txt; git commit -qam 'by the run'")
    (world.sh if by_run else world.host)("echo mine > mine; git add mine; git commit -qm 'on top'")
    run.finish()

    stopped = assert_stops(world, "undo", run.id, naming="refs/heads/main")
    assert "which is not the run's: on top" in stopped.out

    forced = world.askfirst("undo", run.id, "--force")
    assert "by the run" in forced.out and "on top" in forced.out
    world.askfirst("undo", way_back(forced))
    assert world.host("git fsck --strict; git log --format=%s") == "on top\nby the run\none\n"


@pytest.mark.parametrize("making", ["git worktree add -q tree", "git clone -q . tree"])
def test_a_working_tree_that_holds_my_commit_stays_whole(world, run, making):
    run(f"{making}; echo run > other")
    run.finish()
    world.host("cd tree; git commit -qm mine --allow-empty")

    world.askfirst("undo", "--partial", status=1)
    assert not (world.project / "other").exists()
    assert world.host("cd tree; git status --short; git log --format=%s") == "mine\none\n"


@pytest.mark.parametrize("index_format", ["", "git update-index --index-version 4"])
def test_index_is_not_put_back_under_the_users_commit(world, run, index_format):
    world.host(f"touch -d yesterday hello.txt; {index_format}")
    index = (world.project / ".git/index").stat().st_ino
    run("git status; echo run > new")
    assert (world.project / ".git/index").stat().st_ino != index
    world.host("echo mine > mine; git add mine; git commit -qm mine")
    run.finish()

    assert changed(world) == {("created", "new")}
    world.askfirst("undo")
    assert world.host("git status --short; git log --format=%s") == "mine\none\n"


def test_looking_at_the_runs_commit_is_no_work(world, run):
    run("echo two > hello.txt; git commit -qam two")
    world.host("git update-index --force-write-index; git status")
    run.finish()

    assert ": two\n" in world.askfirst("undo").out
    assert world.host("git status --short; git log --format=%s") == "one\n"


def test_two_runs_that_append_are_undone_last_first(world, run):
    other = Shell(world)
    run("echo first >> hello.txt")
    checkpoint(world, run.id)  # A write that follows a close at once cannot be told apart from the run's own.
    other("echo second >> hello.txt")
    other.finish()
    run.finish()

    assert_stops(world, "undo", run.id, naming="hello.txt")
    world.askfirst("undo", other.id)
    world.askfirst("undo", run.id)
    assert (world.project / "hello.txt").read_text() == "hello\n"


def test_file_that_another_run_holds_open_is_left(world, run):
    other = Shell(world)
    run("exec 3>> hello.txt; echo run >&3")
    other("exec 3>> hello.txt")
    assert_stops(world, "rewind", run.id, naming="hello.txt")
    run.finish()
    assert_stops(world, "undo", run.id, naming="hello.txt")

    world.askfirst("undo", run.id, "--force")
    other("echo later >&3")
    assert (world.project / "hello.txt").read_text() == "hello\nlater\n"


@pytest.mark.kernel
def test_file_that_was_opened_after_the_run_is_left_until_it_is_closed(world):
    world.sh("echo run > new")
    with open(world.project / "new", "a"):
        assert_stops(world, "undo", naming="has it open")
    world.askfirst("undo")
    assert not (world.project / "new").exists()


@pytest.mark.parametrize("mine, flags", [
    ("ln -f hello.txt ~/Documents/taxes.txt", []),
    ("ln -f ~/Documents/taxes.txt hello.txt", ["--force"]),
])
def test_hard_link_from_after_the_run_keeps_its_content(world, mine, flags):
    world.sh("echo run > hello.txt")
    world.host(mine)
    outside = picture(world.documents)

    world.askfirst("undo", *flags)
    assert (world.project / "hello.txt").read_text() == "hello\n"
    assert picture(world.documents) == outside


@pytest.mark.parametrize("mine", ["git pack-refs --all", "git gc -q"])
def test_commit_whose_branch_was_packed_since_is_not_said_to_be_dropped(world, mine):
    world.host("git add .; git commit -qm one; git pack-refs --all")
    world.sh("echo two > hello.txt; git commit -qam two")
    world.host(mine)

    assert_stops(world, "undo", naming="packed it since")
    assert "Dropped" not in world.askfirst("undo", "--force", status=1).out
    assert world.host("git log --format=%s; git diff --cached") == "two\none\n"


def test_object_that_git_only_touched_is_no_change(world):
    world.host("git add .; git commit -qm one; touch -d yesterday .git/objects/??/*")
    world.sh("cp hello.txt same; git add same")
    world.host("git repack -adq")

    world.askfirst("undo")
    assert changed(world) == set()
