"""An allowed call behaves as it does unconfined: random calls give the same results and leave the same tree."""
import os
import random
import stat

import pytest

from harness import AT_FDCWD, MODES, snapshot
from harness.probe import Reply, encode

# A longer search: ASKFIRST_TEST_SEEDS=500
SEEDS = range(int(os.environ.get("ASKFIRST_TEST_SEEDS", 12)))
ROUNDS, CALLS_PER_ROUND = 20, 80  # Each round has a fresh tree, before nearly all calls come to fail.
AT_SYMLINK_NOFOLLOW, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_EMPTY_PATH = 0x100, 0x200, 0x400, 0x1000
COMMON_NAMES = ["a", "b", "c", "d", "e", "f"]
ODD_NAMES = ["caf\udce9", "with space\n", "n" * 255, "n" * 256, "gone (deleted)"]
FDS = range(3, 9)


class Generator:
    """
    Makes calls that stay inside `top`, since one side runs unconfined: ".." only ever follows a name, and a symlink's
    target ends in a name, so it is at least one level down.
    """

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.top = None
        self.fifos = seed % 3 == 0  # With these about, every open has to be non-blocking.

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def bits(self, probability, *flags):
        return sum({flag for flag in flags if self.chance(probability)})

    def name(self):
        return self.pick(*(ODD_NAMES if self.chance(0.08) else COMMON_NAMES))

    def target(self):
        parts = [self.pick(self.name(), self.name(), self.name(), self.name(), ".", f"{self.name()}/..", "./")
                 for _ in range(self.pick(0, 0, 0, 1, 1, 2))]
        start = self.pick(*[""] * 6, f"{self.top}/")
        return start + "/".join([*parts, self.name()]) + self.pick(*[""] * 9, "/")

    def path(self):
        if self.chance(0.03):
            return self.pick("", ".", "./" * 2047 + "a", "./" * 2047 + "ab", str(self.top))
        if self.chance(0.04):
            return self.pick("/proc/self/cwd", f"/proc/self/fd/{self.fd()}") + "/" + self.name()
        return self.target() + self.pick(*[""] * 30, "/.", "/..", "//")

    def fd(self):
        return self.pick(*FDS)

    def at(self):
        return self.pick(AT_FDCWD, AT_FDCWD, FDS[0], self.fd()), self.path()

    def mode(self):
        return self.pick(0o777, 0o755, 0o755, 0o700, 0o744, 0o1777, 0o2755, 0o4711, 0o170755, 0o644, 0o500, 0)

    def open_flags(self):
        flags = self.pick(*[os.O_RDONLY, os.O_WRONLY, os.O_RDWR] * 6, os.O_ACCMODE)
        flags |= self.bits(0.4, os.O_CREAT) | (os.O_NONBLOCK if self.fifos else 0)
        flags |= self.bits(0.12, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW, os.O_DIRECTORY, os.O_CLOEXEC,
                           os.O_NONBLOCK)
        for rare in os.O_PATH, os.O_TMPFILE, os.O_SYNC, os.O_NOATIME, os.O_NOCTTY, 1 << 30:
            flags |= self.bits(0.03, rare)
        return flags

    def at_flags(self, *valid):
        return self.bits(0.3, *valid) | self.bits(0.03, 0x40000)

    def owner(self):
        return self.pick(-1, os.getuid(), os.getuid(), 0), self.pick(-1, os.getgid())

    def attribute(self):
        return self.pick(*["user.a", "user.b"] * 5, "user.", "", "trusted.a", "user." + "n" * 300)

    def new_attribute(self):
        return self.attribute(), self.pick("", "value"), self.pick(0, 0, os.XATTR_CREATE, os.XATTR_REPLACE, 8)

    def node_type(self):
        return self.pick(0, stat.S_IFREG, stat.S_IFDIR, stat.S_IFSOCK, stat.S_IFIFO if self.fifos else 0)

    def makers(self):
        """(weight, function that makes a call)"""
        path, at, fd, mode = self.path, self.at, self.fd, self.mode
        return [
            (6, lambda: ("open", path(), self.open_flags(), mode())),
            (8, lambda: ("openat", *at(), self.open_flags(), mode())),
            (2, lambda: ("open", path(), os.O_DIRECTORY | self.bits(0.3, os.O_PATH), 0)),
            (1 - self.fifos, lambda: ("creat", path(), mode())),
            (1 - self.fifos, lambda: ("fopen", path(), self.pick("r", "w", "a+", "wx", "re"))),
            (3, lambda: ("close", fd())),
            (3, lambda: ("write", fd(), "text")),
            (1, lambda: ("read", fd())),
            (1, lambda: ("chdir", path())),
            (1, lambda: ("fchdir", fd())),
            (2, lambda: ("chdir", self.top)),
            (1, lambda: ("chmod", self.top, 0o755)),
            (1, lambda: ("umask", self.pick(0, 0o022, 0o022, 0o077, 0o027, 0o277))),
            (4, lambda: ("mkdir", path(), mode())),
            (4, lambda: ("mkdirat", *at(), mode())),
            (1, lambda: ("mknodat", *at(), self.node_type() | 0o644)),
            (2, lambda: ("symlink", self.target(), path())),
            (2, lambda: ("symlinkat", self.pick(self.target(), self.target(), ""), *at())),
            (2, lambda: ("link", path(), path())),
            (2, lambda: ("linkat", *at(), *at(), self.at_flags(AT_SYMLINK_FOLLOW))),
            (1, lambda: ("linkat", AT_FDCWD, f"/proc/self/fd/{fd()}", *at(), AT_SYMLINK_FOLLOW)),
            (4, lambda: ("rename", path(), path())),
            (4, lambda: ("renameat2", *at(), *at(), self.pick(0, 0, 1, 1, 2, 2, 3, 64))),
            (5, lambda: ("unlink", path())),
            (4, lambda: ("unlinkat", *at(), self.at_flags(AT_REMOVEDIR))),
            (2, lambda: ("rmdir", path())),
            (2, lambda: ("truncate", path(), self.pick(0, 2, 100, -1))),
            (1, lambda: ("ftruncate", fd(), self.pick(0, 2, 100, -1))),
            (2, lambda: ("chmod", path(), mode())),
            (1, lambda: ("fchmod", fd(), mode())),
            (1, lambda: ("fchmodat", *at(), mode(), self.at_flags(AT_SYMLINK_NOFOLLOW))),
            (1, lambda: (self.pick("chown", "lchown"), path(), *self.owner())),
            (1, lambda: ("fchown", fd(), *self.owner())),
            (1, lambda: ("fchownat", *at(), *self.owner(), self.at_flags(AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH))),
            (1, lambda: ("fchownat", fd(), "", *self.owner(), AT_EMPTY_PATH)),
            (2, lambda: ("utimensat", *at(), self.random.randrange(10 ** 6), self.at_flags(AT_SYMLINK_NOFOLLOW))),
            (1, lambda: ("futimens", fd(), self.random.randrange(10 ** 6))),
            (2, lambda: (self.pick("setxattr", "lsetxattr"), path(), *self.new_attribute())),
            (1, lambda: ("fsetxattr", fd(), *self.new_attribute())),
            (1, lambda: (self.pick("removexattr", "lremovexattr"), path(), self.attribute())),
            (1, lambda: ("fremovexattr", fd(), self.attribute())),
        ]

    def round(self, top):
        self.top = top
        weights, makers = zip(*self.makers())
        return [
            *(("close", fd) for fd in FDS),
            ("umask", 0o022), ("mkdir", top, 0o755), ("chdir", top), ("mkdir", "a", 0o755), ("mkdir", "a/a", 0o755),
            ("append", "a/b", "deep"), ("append", "b", "one"), ("append", "d", "two"),
            ("symlink", self.pick("a/a", "a/b", "b", "e"), "c"),
            ("open", "a", os.O_DIRECTORY, 0), ("open", "b", os.O_RDWR, 0), ("open", "d", os.O_RDONLY, 0),
            ("open", ".", os.O_PATH, 0),
            *(make() for make in self.random.choices(makers, weights, k=CALLS_PER_ROUND)),
        ]


def play(world, top, calls, start):
    """Makes the calls in a fresh tree. Returns their replies and the final tree."""
    world.remove(top)
    top.mkdir()
    probe = start()
    probe.send("".join(encode(*call) for call in calls))
    replies = [Reply.parse(line) for line in probe.finish().out.splitlines()[1:]]
    assert len(replies) == len(calls)
    return replies, snapshot(top)


def compare(world, top, seed, mode, **options):
    generator = Generator(seed)
    calls = [call for number in range(ROUNDS) for call in generator.round(top / str(number))]
    expected, expected_tree = play(world, top, calls, world.unconfined_probe)
    assert sum(reply.outcome == "ok" for reply in expected) > len(calls) / 4

    actual, actual_tree = play(world, top, calls, lambda: world.probe(mode, **options))
    for index, call in enumerate(calls):
        assert actual[index] == expected[index], \
            f"call {index}, {call!r:.600}: {actual[index].outcome}, unconfined {expected[index].outcome}"
    assert actual_tree == expected_tree


@pytest.mark.parametrize("seed", SEEDS)
def test_in_the_project(world, seed, mode):
    compare(world, world.project / "tree", seed, mode)


@pytest.mark.parametrize("seed, mode", enumerate(MODES, 1000))
def test_in_a_granted_folder(world, seed, mode):
    world.grant("write", world.sibling)
    compare(world, world.sibling / "tree", seed, mode)


@pytest.mark.parametrize("seed, mode", enumerate(MODES, 2000))
def test_on_the_oldest_landlock(world, seed, mode):
    compare(world, world.project / "tree", seed, mode, env={"ASKFIRST_LANDLOCK_ABI": "2"})
