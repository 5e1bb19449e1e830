"""Undo leaves no repository broken, and says truly which commits it drops."""
import pytest

from harness.trees import picture, way_back

SIDE_BRANCH = """git add .; git commit -qm one
    git switch -qc side; git commit -q --allow-empty -m two; git switch -q main"""
PRUNE = "git reflog expire --expire=now --all; git repack -adq; git prune"


@pytest.mark.parametrize("layout", [":", "git gc -q"], ids=["loose", "packed"])
def test_branch_does_not_come_back_without_its_commit(world, layout):
    world.host(f"{SIDE_BRANCH}; {layout}")
    world.sh("git branch -qD side; echo new > hello.txt")
    world.host(PRUNE)
    before = picture(world.project)

    assert "git has pruned" in world.askfirst("undo", status=1).out
    assert picture(world.project) == before

    world.askfirst("undo", "--force", status=1)
    assert world.host("git -c core.commitGraph=false fsck; cat hello.txt") == "hello\n"


@pytest.mark.parametrize("layout", [":", "git gc -q"], ids=["loose", "packed"])
@pytest.mark.parametrize("cleanup", [":", PRUNE, "rm -rf .git"], ids=["kept", "pruned", "removed"])
def test_branch_comes_back_with_a_commit_that_is_there_or_was_saved(world, layout, cleanup):
    world.host(f"{SIDE_BRANCH}; {layout}")
    world.sh(f"git branch -qD side; {cleanup}")

    world.askfirst("undo")
    assert world.host("git fsck; git log --format=%s side") == "two\none\n"


@pytest.mark.parametrize("script", ["git worktree remove tree", "git reflog expire --expire=now --all"])
def test_taking_back_an_undo_drops_no_commit_from_before_the_run(world, script):
    world.host("git add .; git commit -qm one; git worktree add -q tree; git -C tree commit -q --allow-empty -m two")
    world.sh(script)

    again = world.askfirst("undo", way_back(world.askfirst("undo")))
    assert "Dropped" not in again.out
    assert world.host("git log --format=%s tree --") == "two\none\n"


def test_taking_back_a_rewind_drops_no_commit_whose_entry_had_expired(world):
    run = world.sh("git add .; git commit -qm one; askfirst checkpoint; git reflog expire --expire=now --all").strip()

    again = world.askfirst("rewind", way_back(world.askfirst("rewind", run)))
    assert "Dropped" not in again.out
    assert world.host("git log --format=%s") == "one\n"
