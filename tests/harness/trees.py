"""Trees of files for the tests of undo: planting them, changing them at random, and comparing them."""
import contextlib
import ctypes
import os
import random
import re
import stat
import struct

from .world import put

# For a run's Python: churn(pick, count) makes random changes below the working directory. Many of them fail, which is
# part of the test. The files in `held` stay open or mapped, and are written again later.
CHURN = """if True:
    import contextlib, ctypes, mmap, os, random, shutil, sys, tempfile
    held = []
    def is_open(path):
        return any(os.path.realpath(f"/proc/self/fd/{fd}").startswith(path) for fd in os.listdir("/proc/self/fd"))
    def churn(pick, count):
        def name():
            return "/".join(pick.choices("abc", k=pick.randint(1, 3)))
        def text():
            return str(pick.random())[:pick.randint(0, 9)]
        def write(mode):
            with open(name(), mode) as file:
                file.write(text())
        def away_and_back():
            there = tempfile.mkdtemp() + "/x"
            os.rename(name(), there)
            if os.path.isfile(there) and os.stat(there).st_nlink == 1 and not is_open(there):
                with open(there, "a") as file:
                    file.write("away")
            os.rename(there, name())
        def write_after_unlink():
            fd = os.open(path := name(), os.O_PATH | os.O_NOFOLLOW)
            os.unlink(path)
            with open(f"/proc/self/fd/{fd}", "w") as file:
                file.write("late")
        def hold_mapped():
            with open(name(), "r+b") as file, contextlib.suppress(ValueError):
                held.append(mmap.mmap(file.fileno(), 0))
        def write_held():
            file = pick.choice(held)
            if not isinstance(file, mmap.mmap):
                file.write(text().encode())
            elif file.size() > 0:
                file[0] = pick.choice(b"xyz")
        acts = [lambda: write("w"), lambda: write("w"), lambda: write("a"), lambda: os.mkdir(name()),
                lambda: os.mkdir(name()), lambda: os.unlink(name()), lambda: os.rmdir(name()),
                lambda: os.rename(name(), name()), lambda: os.rename(name(), name()), lambda: os.link(name(), name()),
                lambda: os.symlink(name(), name()), lambda: os.truncate(name(), 2), lambda: os.utime(name(), (5, 5)),
                lambda: os.chmod(name(), pick.choice([0o755, 0o700, 0o755, 0o500, 0o644, 0o200])),
                lambda: ctypes.CDLL(None).renameat2(-100, name().encode(), -100, name().encode(), 2),
                lambda: pick.random() < 0.3 and shutil.rmtree(name()), away_and_back, write_after_unlink,
                lambda: held.append(open(name(), "ab", buffering=0)), hold_mapped, lambda: held and write_held(),
                lambda: held and pick.random() < 0.3 and held.pop(0).close()]
        for _ in range(count):
            with contextlib.suppress(OSError):
                pick.choice(acts)()
"""


def plant(top, seed):
    """A small tree with the names that churn() picks, a symlink and some hard links."""
    pick = random.Random(seed)
    files = []
    for name in (f"{a}/{b}/{c}"[:pick.choice([3, 5, 5])] for a in "abc" for b in "abc" for c in "ab"):
        try:
            files.append(put(top / name, name * pick.randint(0, 3), pick.choice([0o644, 0o755, 0o600])))
        except OSError:
            pass
    (top / "link").symlink_to("a")
    for number, file in enumerate(pick.sample(files, 3)):
        (top / f"hard{number}").hardlink_to(file)
    return top


def picture(top, leave_out=()):
    """
    Maps each path to its mode and its content or link text; for a file also to its time and to the first of its names.
    It opens up what it cannot read, and closes that again.
    """
    found, first_names = {}, {}

    def visit(path):
        name, info = str(path.relative_to(top)), path.lstat()
        needed = {stat.S_IFDIR: 0o500, stat.S_IFREG: 0o400}.get(stat.S_IFMT(info.st_mode), 0)
        is_closed = info.st_mode & needed != needed
        if is_closed:
            path.chmod(info.st_mode | needed)

        found[name] = [stat.filemode(info.st_mode)]
        if stat.S_ISLNK(info.st_mode):
            found[name].append(str(path.readlink()))
        elif stat.S_ISREG(info.st_mode):
            found[name] += [path.read_bytes(), info.st_mtime_ns, first_names.setdefault(info.st_ino, name)]
        elif stat.S_ISDIR(info.st_mode):
            for child in sorted(path.iterdir()):
                if child.name not in leave_out:
                    visit(child)

        if is_closed:
            path.chmod(info.st_mode)

    visit(top)
    return found


def way_back(result):
    """The ID with which an undo or a rewind says that it can be taken back."""
    return re.search(r"askfirst (?:undo|rewind) (\w+)", result.out)[1]


def changed(world, *arguments, **options):
    return {(entry["change"], entry["name"]) for entry in world.listing("changes", *arguments, **options)}


def checkpoint(world, *run):
    """Makes one in the project's live run, and returns its ID."""
    return world.askfirst("checkpoint", *run).out.strip()


class Shell:
    """A live run that takes its commands one at a time."""

    def __init__(self, world, *command, **options):
        self.process = world.start(*(command or ["bash"]), **options)
        self.id = self("echo $ASKFIRST_RUN")

    def __call__(self, script):
        self.process.send(f"{script}\necho '<done>'\n")
        return self.process.expect(r"(?s)(.*?)<done>\n")[1].strip()

    def finish(self):
        return self.process.finish()


@contextlib.contextmanager
def new_names(folder):
    """Gives a list, which at the end holds each name that appeared in the folder, however briefly."""
    in_moved_to, in_create = 0x80, 0x100
    libc = ctypes.CDLL(None)
    names = []
    with open(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "rb", buffering=0) as watch:
        assert libc.inotify_add_watch(watch.fileno(), bytes(folder), in_moved_to | in_create) >= 0
        yield names
        events = watch.read(1 << 16) or b""

    while events:
        end = 16 + struct.unpack_from("I", events, 12)[0]
        names.append(events[16:end].rstrip(b"\0").decode())
        events = events[end:]
