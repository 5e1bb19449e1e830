"""changes, as a review of a run."""
import re

from harness import AGENT, put
from harness.trees import changed


def rows(world, *arguments):
    """The table's rows, below the run's line and the headings."""
    return [" ".join(line.split()) for line in world.askfirst("changes", *arguments).out.splitlines()[2:]]


def test_review_names_the_run_its_commits_and_bulk_in_one_row(world):
    world.host("echo node_modules > .gitignore; git add .; git commit -qm before")
    run = world.sh("""mkdir -p node_modules/a; for n in $(seq 30); do echo > node_modules/a/$n; done
        printf 'one\\ntwo\\n' > hello.txt; echo new > new; git add .; git commit -qm 'Say more'
        git commit -q --allow-empty -m "$(printf 'Clear \\033[2J')"; echo $ASKFIRST_RUN""").strip()
    first, second = world.host("git log --reverse -2 --format=%h --abbrev=7").split()

    table = world.askfirst("changes").out
    assert re.match(rf"Run {run} of {AGENT}, started \d{{4}}-\d\d-\d\d \d\d:\d\d", table) and "\x1b" not in table
    *others, last = rows(world)
    assert others == ["changed hello.txt", "created new", "created node_modules/ 31 changes in it",
                      f"commit {first} Say more"]
    assert last.startswith(f"commit {second} Clear")

    assert "created node_modules/a/30" in rows(world, "--all")
    assert ("created", "node_modules/a/30") in changed(world)
    assert "node_modules/a" not in world.askfirst("changes", "--diff").out


def test_stat_counts_lines(world):
    put(world.project / "gone", "-- a\n++ b\n")
    world.sh(r"printf 'one\ntwo\n' > hello.txt; rm gone; printf '\0' > binary")

    assert rows(world, "--stat") == ["created binary", "deleted gone +0 -2", "changed hello.txt +2 -1",
                                     "3 changes; lines: +2 -3"]
    assert [(row["added"], row["removed"]) for row in world.listing("changes", "--stat")] == [
        (None, None), (0, 2), (2, 1)]


def test_git_without_a_commit_is_one_row_or_none(world):
    world.host("git add .; git commit -qm one; touch -d yesterday hello.txt")
    world.sh("git status; touch new")
    assert rows(world) == ["created new"]
    world.sh("git branch topic")
    assert [row.split()[:2] for row in rows(world)] == [["changed", ".git/"]]


def test_what_was_undone_is_no_longer_listed(world):
    world.host("git add .; git commit -qm one")
    world.sh("echo new > new; rm hello.txt; git commit -qam two")
    world.askfirst("undo", "new")
    assert "created new" not in rows(world) and "deleted hello.txt" in rows(world)

    world.askfirst("undo")
    assert changed(world) == set() and "was undone" in world.askfirst("changes").out
    assert "Nothing of run" in world.askfirst("undo").out


def test_diff_has_only_that_runs_lines(world):
    first = world.sh("echo first >> hello.txt; echo first > other; echo $ASKFIRST_RUN").strip()
    world.sh("echo second >> hello.txt")
    world.host("echo mine >> other")

    diff = world.askfirst("changes", first, "--diff").out
    assert "@@ -1 +1,2 @@\n hello\n+first\n" in diff and "other: changed since the run" in diff
    assert "second" not in diff and "mine" not in diff
    assert rows(world, first) == ["changed hello.txt changed again since", "created other changed again since"]
