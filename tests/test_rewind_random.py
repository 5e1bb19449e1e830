"""Random file and git operations with checkpoints, a second writer, and kills. ASKFIRST_TEST_SEEDS tries more."""
import os
import random
import re
import signal
import subprocess

import pytest

from harness import is_alive, wait_for
from harness.trees import CHURN, checkpoint, picture, plant, way_back

SEEDS = range(int(os.environ.get("ASKFIRST_TEST_SEEDS", 4)))
TOKEN = re.compile(rb"<mine \d+>")
GIT = ["git add notes; git commit -qm step", "git add notes", "git checkout -qb topic$$", "git tag v$$",
       "git stash -q -- notes", "git reset -q --soft HEAD~", "git gc -q --prune=now", "git status"]


class Story:
    """A live run that changes a tree at random, and the moments that it has been through."""

    def __init__(self, world, seed):
        self.world = world
        self.pick = random.Random(seed)
        self.top = plant(world.project / "tree", seed)
        world.host("echo tree > .gitignore; echo 0 > notes; git add .; git commit -qm start")
        self.run = world.interpreter()
        self.run(CHURN)
        self.run(f"import subprocess; os.chdir({str(self.top)!r}); pick = random.Random({seed})")
        self.moments = {}

    def act(self):
        self.run(f"churn(pick, {self.pick.choice([3, 20, 60])})")
        script = f"cd {self.world.project}; echo {self.pick.random()} >> notes; {self.pick.choice(GIT)}"
        self.run(f"subprocess.run({script!r}, shell=True, capture_output=True).returncode")

    def now(self):
        """The objects that a run adds stay, and the rest of a repository comes back byte for byte."""
        return picture(self.world.project, leave_out=["objects"])

    def mark(self, name=None):
        self.moments[name or checkpoint(self.world)] = self.now()

    def some_moment(self):
        return self.pick.choice(list(self.moments))

    def assert_sound(self):
        self.world.host("git fsck --strict --no-dangling")


@pytest.mark.parametrize("seed", SEEDS)
def test_each_rewind_gives_that_moment(world, seed):
    story = Story(world, seed)
    story.mark()
    start = story.now()
    for _ in range(10):
        story.act()
        story.mark()
        if story.pick.random() < 0.5:
            story.act()
            left, moment = story.now(), story.some_moment()
            story.moments[way_back(world.askfirst("rewind", moment))] = left
            assert story.now() == story.moments[moment]

    story.run.finish()
    for moment in story.pick.sample(list(story.moments), 6):
        world.askfirst("rewind", moment)
        assert story.now() == story.moments[moment]
        story.assert_sound()

    world.askfirst("undo")
    assert story.now() == start


def write_as_user(story, number):
    """Adds a line to one of the tree's files, or a file to one of its folders."""
    paths = sorted(name for name, facts in picture(story.top).items() if facts[0][0] in "d-")
    path = story.top / story.pick.choice(paths)
    try:
        with open(path / f"mine{number}" if path.is_dir() else path, "ab") as file:
            file.write(b"<mine %d>" % number)
    except PermissionError:
        pass


def tokens(tree):
    return {token for facts in tree.values() if facts[0][0] == "-" for token in TOKEN.findall(facts[1])}


def without_users_work(tree):
    """The user's lines change a file's time, too."""
    return {name: [facts[0], TOKEN.sub(b"", facts[1])] if facts[0][0] == "-" else facts
            for name, facts in tree.items() if "mine" not in name}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_byte_of_a_second_writer_is_lost(world, seed):
    story = Story(world, seed)
    for number in range(10):
        story.mark()
        story.act()
        if story.pick.random() < 0.6:
            write_as_user(story, number)
        if story.pick.random() < 0.5:
            story.act()

        left, moment = story.now(), story.pick.choice(list(story.moments)[-2:])
        result = world.askfirst("rewind", moment, status=None)
        if result.status != 0:
            assert "someone else's work is in the way" in result.err
            assert story.now() == left
            continue

        assert tokens(story.now()) >= tokens(left)
        assert without_users_work(story.now()) == without_users_work(story.moments[moment])


def kill_at_call(world, count, *arguments):
    """Runs askfirst, and has strace kill it at that write to its journal. Returns whether it got so far."""
    done = subprocess.run(["strace", "-qq", "-o", "/dev/null", "-e", "trace=pwrite64",
                           "-e", f"inject=pwrite64:signal=KILL:when={count}", world.program, *arguments],
                          cwd=world.project, env=world.env | {"ASAN_OPTIONS": "detect_leaks=0"}, capture_output=True)
    assert done.returncode in (0, -signal.SIGKILL), done
    return done.returncode != 0


@pytest.mark.parametrize("is_live", [True, False], ids=["live", "ended"])
@pytest.mark.parametrize("seed", SEEDS[:max(1, len(SEEDS) // 2)])
def test_rewind_that_is_killed_at_any_step_can_be_run_again(world, seed, is_live):
    story = Story(world, seed)
    story.run("os.chmod = lambda *_: None")  # A kill can leave a closed folder opened up.
    for _ in range(4):
        story.mark()
        story.act()
    if not is_live:
        story.run.finish()

    for _ in range(8):
        kill_at_call(world, story.pick.randint(1, 60), "rewind", story.some_moment())
        moment = story.some_moment()
        world.askfirst("rewind", moment)
        assert story.now() == story.moments[moment]
    story.assert_sound()


def has_ended(pid):
    """A process keeps its files until its last thread is gone."""
    try:
        return not is_alive(pid) and len(os.listdir(f"/proc/{pid}/task")) <= 1
    except OSError:
        return True


@pytest.mark.parametrize("kills_daemon", [False, True])
@pytest.mark.parametrize("seed", SEEDS[:max(1, len(SEEDS) // 2)])
def test_broker_that_is_killed_at_any_step_loses_no_moment(world, seed, kills_daemon):
    story = Story(world, seed)
    story.run("os.chmod = lambda *_: None")
    for _ in range(3):
        story.mark()
        story.act()

    [journal] = world.state.glob("undo/*/journal")
    goal = journal.stat().st_size + story.pick.randint(1, 20_000)
    story.run("tempfile.mkdtemp = lambda: '/missing'")  # What is killed on its way in passes for someone else's.
    story.run("background(churn, pick, 10**9) and None")
    wait_for(lambda: journal.stat().st_size > goal, "the run to go on")
    if kills_daemon:
        story.run.signal(signal.SIGSTOP)
        world.stop_daemon(signal.SIGKILL)
    story.run.signal(signal.SIGKILL)
    story.run.finish(-signal.SIGKILL)
    wait_for(lambda: has_ended(story.run.own_pid), "the run's process to end")

    for moment in reversed(story.moments):
        world.askfirst("rewind", moment)
        assert story.now() == story.moments[moment]
