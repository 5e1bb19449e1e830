"""changes and undo."""
import os
import re
import signal

import pytest

from harness import put, snapshot, wait_for
from harness.trees import CHURN, changed, picture, plant, way_back

CHURN_ONCE = CHURN + "    churn(random.Random(int(sys.argv[1])), int(sys.argv[2]))"


@pytest.mark.parametrize("seed", range(int(os.environ.get("ASKFIRST_TEST_SEEDS", 24))))
def test_random_changes_come_back_and_go_again(world, seed):
    top = plant(world.project / "tree", seed)
    before = picture(top)
    world.python(CHURN_ONCE, seed, 40 + 60 * (seed % 4), cwd=top)
    after = picture(top)
    assert after != before

    undone = world.askfirst("undo")
    assert picture(top) == before
    world.askfirst("undo", way_back(undone))
    assert picture(top) == after


@pytest.mark.kernel
def test_changes_are_listed(world):
    for name in "edit", "gone", "old", "same", "dir/a", "mode":
        put(world.project / name, f"{name}\n")
    world.sh("echo new >> edit; rm gone; mv old new; : >> same; mv dir folder; chmod +x mode; echo made > made;"
             "echo x > passing; rm passing; echo lib > ../lib/hello.txt", flags=["--write", world.sibling])
    assert changed(world) == {("changed", "edit"), ("deleted", "gone"), ("renamed", "new"), ("renamed", "folder/"),
                              ("changed", "mode"), ("created", "made"), ("changed", str(world.sibling / "hello.txt"))}
    diff = world.askfirst("changes", "--diff").out
    assert "--- a/edit\n+++ b/edit\n@@ -1 +1,2 @@\n edit\n+new\n" in diff
    assert "-gone\n" in diff and "+made\n" in diff

    world.askfirst("undo")
    assert (world.sibling / "hello.txt").read_text() == "hello\n"


def test_dry_run_and_single_paths(world):
    put(world.project / "deep/down/file", "old")
    world.sh("rm -r deep; echo new > hello.txt")
    assert "hello.txt" in world.askfirst("undo", "--dry-run").out
    assert not (world.project / "deep").exists()

    world.askfirst("undo", "deep/down/file")
    assert (world.project / "deep/down/file").read_text() == "old"
    assert (world.project / "hello.txt").read_text() == "new\n"
    assert "did not change" in world.askfirst("undo", "other", status=1).err
    world.askfirst("undo")
    assert (world.project / "hello.txt").read_text() == "hello\n"


def test_later_work_is_left_and_named(world):
    put(world.project / "other", "old")
    world.sh("echo run > hello.txt; echo run > other; mkdir new; echo run > new/a")
    put(world.project / "hello.txt", "mine")
    put(world.project / "new/mine", "mine")
    before = picture(world.project)
    stopped = world.askfirst("undo", status=1)
    assert "hello.txt" in stopped.out and "new/mine" in stopped.out and "nothing was changed" in stopped.err
    assert picture(world.project) == before

    assert "hello.txt" in world.askfirst("undo", "--partial", status=1).out
    texts = [(world.project / name).read_text() for name in ("hello.txt", "other", "new/mine")]
    assert texts == ["mine", "old", "mine"]
    assert not (world.project / "new/a").exists()

    world.askfirst("undo", "--force", "hello.txt")
    assert (world.project / "hello.txt").read_text() == "hello\n"


def test_runs_are_undone_one_after_the_other(world):
    runs = [world.sh(f"echo {text} > hello.txt; echo $ASKFIRST_RUN").strip() for text in ("one", "two")]
    world.askfirst("undo", runs[0], status=1)
    for run in reversed(runs):
        world.askfirst("undo", run)
    assert (world.project / "hello.txt").read_text() == "hello\n"


@pytest.mark.kernel
def test_whole_project_comes_back(world):
    world.host("git add .; git commit -qm one; echo ignored > .gitignore; echo x > ignored")
    before = picture(world.project)
    run = world.sh('echo $ASKFIRST_RUN; rm -rf "$PWD"').strip()
    assert not world.project.exists()
    world.askfirst("undo", run, cwd=world.home)
    assert picture(world.project) == before
    world.host("git fsck --strict")


@pytest.mark.parametrize("later, log", [("git status", "one\n"),
                                        ("git commit --allow-empty -m three", "three\ntwo\none\n"),
                                        ("git branch kept", "one\n")])
def test_repository_stays_sound(world, later, log):
    world.host("git add .; git commit -qm one")
    world.sh("echo two > hello.txt; git commit -qam two; git gc -q --prune=now")
    world.host(later)
    world.askfirst("undo", "--partial", status=None)
    assert (world.project / "hello.txt").read_text() == "hello\n"
    assert world.host("git fsck --strict >&2; git log --format=%s") == log


def test_symlink_does_not_send_a_restore_outside(world):
    put(world.project / "folder/taxes.txt", "the project's")
    world.sh("rm -r folder; ln -s ~/Documents folder")
    before = snapshot(world.documents)
    world.askfirst("undo", "folder/taxes.txt")
    assert (world.project / "folder/taxes.txt").read_text() == "the project's"

    world.sh("rm folder/taxes.txt")
    world.host("rmdir folder; ln -s ~/Documents folder")
    world.askfirst("undo", "--force", status=1)
    assert snapshot(world.documents) == before


@pytest.mark.parametrize("kills_daemon", [False, True])
@pytest.mark.parametrize("progress", [1, 150])
def test_killed_broker_loses_nothing(world, progress, kills_daemon):
    for number in range(400):
        put(world.project / f"tree/{number}", str(number))
    before = picture(world.project / "tree")
    script = "for n in $(seq 0 399); do echo new > tree/$n; rm tree/$n; echo did $n; done; sleep 60"
    run = world.start("sh", "-c", script)
    run.expect(f"did {progress}\n")
    if kills_daemon:
        run.signal(signal.SIGSTOP)
        world.stop_daemon(signal.SIGKILL)
    run.signal(signal.SIGKILL)
    run.finish(-signal.SIGKILL)
    world.askfirst("undo")
    assert picture(world.project / "tree") == before


def test_killed_undo_can_be_run_again(world):
    for number in range(3000):
        put(world.project / f"tree/{number:04}", str(number))
    before = picture(world.project / "tree")
    world.sh("rm -r tree")
    undo = world.spawn(world.program, "undo")
    wait_for((world.project / "tree/0010").exists, "the undo to begin")
    undo.signal(signal.SIGKILL)
    undo.finish(None)
    world.askfirst("undo")
    assert picture(world.project / "tree") == before


def test_file_that_is_too_large_is_reported(world):
    put(world.project / "large", "x" * 300_000)
    result = world.run("sh", "-c", "echo new > large; echo new > hello.txt", env={"ASKFIRST_UNDO_MB": "1"})
    assert "large" in result.err and "could not be saved" in result.err
    assert re.search(r"large +not saved", world.askfirst("changes").out)
    assert re.search(r"large +not saved", world.askfirst("undo", status=1).out)
    assert [(world.project / name).read_text() for name in ("large", "hello.txt")] == ["new\n", "hello\n"]


def test_live_run_is_listed_but_not_undone(world):
    run = world.start("sh", "-c", "echo new > hello.txt; echo done; cat")
    run.expect("done\n")
    assert changed(world) == {("changed", "hello.txt")}
    assert "still going" in world.askfirst("undo", status=1).err
    run.finish()
    world.askfirst("undo")


def test_saved_data_is_out_of_reach(world):
    world.sh("rm hello.txt")
    [blob] = [path for path in world.state.glob("undo/*/*") if path.name.isdigit() and path.is_file()]
    assert world.probe(flags=["--write", world.home]).cat(blob) == "EACCES"
    assert blob.read_text() == "hello\n"


def test_old_data_is_pruned(world):
    first = world.sh("echo one > hello.txt; echo $ASKFIRST_RUN").strip()
    label = world.state / "undo" / first / "run"
    label.write_text(re.sub(r"\d{16}", "1000000000000000", label.read_text()))

    # The time of the last change is under the journal's checksum. Without that, the files' own times count.
    journal = put(label.with_name("journal"))
    for path in journal, journal.parent:
        os.utime(path, (1e9, 1e9))
    world.stop_daemon()
    world.sh("echo two > hello.txt")
    wait_for(lambda: not label.parent.exists(), "the old run to go")
    assert changed(world) == {("changed", "hello.txt")}


@pytest.mark.parametrize("later, path", [("echo mine > hello.txt", "hello.txt"), ("echo mine >> moved", "moved")])
def test_renamed_file_stays_if_either_name_holds_later_work(world, later, path):
    world.sh("mv hello.txt moved")
    world.host(later)
    before = picture(world.project)
    assert re.search(f"{path} +changed since the run", world.askfirst("undo", "--partial", status=1).out)
    assert picture(world.project) == before

    forced = world.askfirst("undo", "--force")
    assert (world.project / "hello.txt").read_text().startswith("hello\n") and not (world.project / "moved").exists()
    world.askfirst("undo", way_back(forced))
    assert picture(world.project) == before


def test_renamed_file_stays_if_it_was_not_saved(world):
    put(world.project / "large", "x" * 300_000)
    world.sh("echo >> large; mv large moved", env={"ASKFIRST_UNDO_MB": "1"})
    world.askfirst("undo", status=1)
    assert (world.project / "moved").stat().st_size == 300_001


def test_single_path_does_not_break_a_chain_of_renames(world):
    for name in "a", "b":
        put(world.project / name, name)
    world.sh("mv b c; mv a b")
    world.askfirst("undo", "c")
    assert [(world.project / name).read_text() for name in "ab"] == ["a", "b"]


def test_rename_says_what_it_replaced(world):
    put(world.project / "other", "old")
    world.sh("mv other hello.txt")
    assert "from other, over an earlier file" in world.askfirst("changes").out


def test_new_repository_is_not_left_in_part(world):
    world.sh("git init -q --template= new; cd new; echo run > a; git add a; git commit -qm one")
    world.host("cd new; echo mine > b; git add b")
    world.askfirst("undo", status=1)
    world.host("git --git-dir new/.git fsck --strict")


def test_branch_is_not_taken_for_an_object(world):
    world.host("git add .; git commit -qm one")
    world.sh("git branch objects/new")
    world.askfirst("undo")
    assert world.host("git branch") == "* main\n"


def test_missing_folder_is_named_as_the_reason(world):
    put(world.project / "folder/file")
    world.sh("rm folder/file")
    (world.project / "folder").rmdir()
    assert "its folder is gone" in world.askfirst("undo", status=1).out


def test_run_that_could_save_nothing_is_not_passed_over(world):
    first = world.sh("echo one > one; echo $ASKFIRST_RUN").strip()
    second = world.sh("echo two > two; echo $ASKFIRST_RUN").strip()
    put(world.state / "undo" / second / "run")  # as a full disk leaves it
    for command in ["changes"], ["changes", second], ["undo"]:
        assert re.search(f"{second}.*disk was full", world.askfirst(*command, status=1).err)
    assert (world.project / "one").exists()
    world.askfirst("undo", first)


def test_store_on_another_file_system(world):
    world.sh("true")
    (store := world.scratch_name("/dev/shm")).mkdir()
    (world.state / "undo").symlink_to(store)
    top = plant(world.project / "tree", 1)
    before = picture(top)
    world.python(CHURN_ONCE, 1, 200, cwd=top)
    after = picture(top)
    undone = world.askfirst("undo")
    assert picture(top) == before
    world.askfirst("undo", way_back(undone))
    assert picture(top) == after


@pytest.mark.parametrize("script, message", [
    ("cp -r src new; echo new > new/a; rm -r src; mv new src", "another folder in the place of src"),
    ("mv src old; cp -r old src; echo new > src/a; rm -r old", "another folder in the place of src"),
    ("mv src lib; rm lib/a", "renamed src to lib"),
])
def test_path_does_not_come_back_without_its_folder(world, script, message):
    put(world.project / "src/a", "a")
    put(world.project / "src/b", "b")
    before = picture(world.project)
    world.sh(script)
    after = picture(world.project)

    assert message in world.askfirst("undo", "src/a", status=1).err
    assert picture(world.project) == after
    world.askfirst("undo", "src")
    assert picture(world.project) == before


def test_empty_path_is_not_the_whole_project(world):
    world.sh("echo new > new")
    for command in ["undo", ""], ["rewind", "0", ""]:
        assert "cannot be empty" in world.askfirst(*command, status=2).err
    assert (world.project / "new").exists()
