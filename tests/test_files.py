"""Ordinary uses of files, which work as they do unconfined."""
import os
import signal

import pytest

from harness import KEY, TAXES, put, snapshot, wait_for

NO_ASK = ["--no-ask"]


@pytest.mark.parametrize("through", ["flag", "grant"])
def test_atomic_save_of_a_single_file(world, through):
    settings = put(world.home / ".app.json", "0\n")
    flags = ["--write", settings] if through == "flag" else []
    if through == "grant":
        world.grant("write", settings)
    world.sh("""cd; for n in 1 2 3; do
        mkdir .app.json.lock; echo $n > .app.json.tmp.12$n; mv .app.json.tmp.12$n .app.json; rmdir .app.json.lock
        : > .app.json.lock; rm .app.json.lock; done""", flags=flags)
    assert settings.read_text() == "3\n"

    probe = world.probe(flags=[*flags, *NO_ASK])
    assert probe.cat(settings) == "3\n"
    assert probe.attempt("append", world.home / ".other.json", "x") == probe.cat(world.taxes) == "EACCES"


def test_gitconfig_behind_a_chain_of_symlinks(world):
    private = put(world.home / "dotfiles/private", "private")
    (world.home / ".gitconfig").rename(world.home / "dotfiles/gitconfig")
    (world.home / "dotfiles/current").symlink_to("gitconfig")
    (world.home / ".gitconfig").symlink_to("dotfiles/current")
    assert world.sh("git config user.name") == "Tess\n"

    run = world.start("cat", private)
    world.allow(world.request("read", private.parent))
    assert run.finish().out == "private"


def test_bashrc_that_is_a_symlink_into_the_project(world):
    target = put(world.project / "bashrc")
    (world.home / ".bashrc").symlink_to(target)
    run = world.start("sh", "-c", "echo edited >> bashrc")
    request = world.request("write", target)
    assert target.read_text() == ""
    world.allow(request)
    run.finish()
    assert target.read_text() == "edited\n"


def test_commit_in_a_linked_worktree(world):
    world.host("git add .; git commit -qm first; git worktree add -q ../linked")
    linked = world.project.with_name("linked")
    world.sh("echo y > y; git add y; git commit -qm second", cwd=linked)
    assert world.host("git log --format=%s linked") == "second\nfirst\n"
    assert world.probe(cwd=linked, flags=NO_ASK).cat(world.project / "hello.txt") == "EACCES"


def test_forged_worktree_pointer_opens_nothing(world):
    forged = put(world.home / "code/forged/.git", f"gitdir: {world.sibling}/.git\n").parent
    probe = world.probe(cwd=forged, flags=NO_ASK)
    assert probe.cat(world.sibling / ".git/HEAD") == "EACCES"
    assert probe.attempt("append", "own.txt", "x") == "ok"


def test_worktree_config_that_is_absent(world):
    world.host("git config extensions.worktreeConfig true")
    assert world.sh("git status --short") == "?? hello.txt\n"


def test_leaves_no_files_behind(world):
    def names():
        return sorted(snapshot(world.project)), sorted(set(os.listdir(world.home)) - {".cache"})

    before = names()
    for end in signal.SIGTERM, signal.SIGKILL:
        probe = world.probe()
        assert probe.attempt("append", "hello.txt", "x") == "ok"
        assert names() == before
        probe.signal(end)
        wait_for(lambda: probe.status is not None, "its exit")  # The end of its input could overtake the signal.
        probe.finish(-end)
        assert names() == before


def test_rename_and_link_between_folders(world, mode):
    put(world.project / "src/a.c", "text")
    (world.project / "target").mkdir()
    probe = world.probe(mode)
    for call in [("mkdir", "new", 0o755), ("link", "src/a.c", "target/a.c"), ("rename", "target/a.c", "new/b.c"),
                 ("rename", "new", "target/old"), ("rename", "src", "source")]:
        assert probe.attempt(*call) == "ok"
    assert (world.project / "target/old/b.c").samefile(world.project / "source/a.c")


def test_rename_between_the_project_and_the_temporary_folder(world):
    assert world.python("""if True:
        import errno, os
        there = os.environ["TMPDIR"] + "/moved"
        try:
            os.rename("hello.txt", there)
            os.rename(there, "hello.txt")
        except OSError as error:
            assert error.errno == errno.EXDEV and os.stat(".").st_dev != os.stat(os.environ["TMPDIR"]).st_dev
        print(open("hello.txt").read(), end="")""") == "hello\n"


def test_run_started_in_home_has_no_project(world):
    probe = world.probe(cwd=world.home)
    assert probe.cat(world.state / "askfirst.db") == "EACCES"
    for path, unit, text in (world.taxes, world.documents, TAXES), (world.key, world.key, KEY):
        probe.begin("cat", path)
        request = world.request("read", unit)
        assert request["project"] is None
        world.allow(request)
        assert probe.reply().text == text
    assert "project" in probe.finish().err


def test_project_is_the_nearest_repository_or_the_flag(world):
    deep = put(world.project / "src/deep/a.c").parent
    assert world.sh("echo x >> ../../hello.txt; cat ../../hello.txt", cwd=deep) == "hello\nx\n"

    probe = world.probe(cwd=deep, flags=[*NO_ASK, "--project", deep])
    assert (probe.attempt("append", "a.c", "x"), probe.cat("../../hello.txt")) == ("ok", "EACCES")


def test_read_and_write_flags(world, mode):
    probe = world.probe(mode, flags=[*NO_ASK, "--read", world.documents, "--write", world.sibling])
    assert probe.cat(world.taxes) == TAXES
    assert probe.attempt("append", world.taxes, "x") == "EACCES"
    assert probe.attempt("append", world.sibling / "new.txt", "x") == "ok"
    assert probe.cat(world.sibling / "new.txt") == "x"


def test_blocked_open_of_a_fifo_holds_up_nothing(world):
    assert world.sh("""
        for n in $(seq 40); do mkfifo pipe$n; cat pipe$n > out$n & done
        for n in $(seq 40 -1 1); do echo $n > pipe$n; done
        wait; cat out* | wc -l""") == "40\n"


def test_truncate_past_the_size_limit_raises_sigxfsz(world):
    script = """if True:
        import errno, os, resource, signal
        signal.signal(signal.SIGXFSZ, lambda *_: print("signal"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        os.truncate("hello.txt", 100)
        for mode in 0o400, 0o600:
            os.chmod("hello.txt", mode)
            try:
                os.truncate("hello.txt", 101)
            except OSError as error:
                print(errno.errorcode[error.errno])"""
    assert world.python(script) == world.spawn("python3", "-c", script).finish().out == "EACCES\nsignal\nEFBIG\n"


def test_descriptor_limit_gives_emfile(world):
    assert world.python("""if True:
        import errno, os, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
        try:
            while True:
                last = os.open("hello.txt", os.O_WRONLY)
        except OSError as error:
            print(errno.errorcode[error.errno], last)""") == "EMFILE 15\n"


def test_bad_pointer_gives_efault(world, mode):
    probe = world.probe(mode)
    assert probe.syscall("openat", -100, 8, os.O_WRONLY, 0).outcome == "EFAULT"
    assert probe.syscall("mkdirat", -100, 0, 0o755).outcome == "EFAULT"


def test_harmless_devices(world, mode):
    probe = world.probe(mode)
    for name in "null", "zero", "full", "urandom":
        assert probe.attempt("open", f"/dev/{name}", os.O_RDONLY, 0) == "ok"
    assert probe.attempt("append", "/dev/null", "x") == "ok"
    assert probe.attempt("append", "/dev/full", "x") == "ENOSPC"


def test_lock_ends_with_its_descriptor(world):
    assert world.python("""if True:
        import fcntl
        for _ in range(2000):
            with open("hello.txt") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        print("done")""", flags=["--seal"]) == "done\n"
