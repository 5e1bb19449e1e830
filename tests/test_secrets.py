"""Secrets in the project, and the sealed runs that guard them."""
import os

import pytest

from harness import AGENT, put

NO_ASK = ["--no-ask"]
SECRET = "KEY=hush\n"


@pytest.mark.parametrize("name", [".env", ".env.local", "a/b/c/d/e/f/g/h/.env.production"])
def test_secret_asks_as_one_file(world, name):
    secret, other = put(world.project / name, SECRET), put(world.project / "other/.env", SECRET)
    probe = world.probe()
    probe.begin("cat", name)
    world.allow(world.request("read", secret))
    assert probe.reply().text == SECRET
    probe.begin("cat", other)
    world.deny(world.request("read", other))
    assert probe.reply().outcome == "EACCES"


def test_examples_and_missing_secrets_do_not_ask(world, mode):
    put(world.project / "api/.env", SECRET)
    put(world.project / "venv/.env/bin/activate", "plain")
    probe = world.probe(mode)
    for name in ".env.example", ".env.sample", ".env.template", "api/.env.example", "env", ".environment":
        assert probe.attempt("append", name, "plain") == "ok"
        assert probe.cat(name) == "plain"
    assert probe.cat("venv/.env/bin/activate") == "plain"
    assert probe.cat(".env") == "ENOENT"


def test_every_spelling(world, mode):
    secret = put(world.project / "api/.env", SECRET)
    (world.project / "alias").symlink_to("api/.env")
    (world.project / "folder").symlink_to("api")

    def outcomes(probe):
        folder, pinned = probe.open("api", os.O_DIRECTORY), probe.open(secret, os.O_PATH)
        names = [secret, "api/.env", "./api//./.env", "../proj/api/../api/.env", "alias", "folder/.env",
                 "/proc/self/cwd/api/.env", f"/proc/self/root{secret}", f"/dev/fd/{folder}/.env",
                 f"/proc/self/fd/{pinned}"]
        return {probe.cat(name) for name in names}, {
            probe.attempt("openat", folder, ".env", flags, 0) for flags in (os.O_RDONLY, os.O_RDWR)}

    assert outcomes(world.probe(mode, flags=NO_ASK)) == ({"EACCES"}, {"EACCES"})
    world.grant("write", secret)
    assert outcomes(world.probe(mode)) == ({SECRET}, {"ok"})


def test_secret_cannot_be_given_another_name(world):
    secret = put(world.project / "api/.env", SECRET)
    probe = world.probe(flags=NO_ASK)
    pinned = probe.open(secret, os.O_PATH)
    calls = [("link", secret, "hard"), ("linkat", -100, f"/proc/self/fd/{pinned}", -100, "pinned", 0x400),
             ("renameat2", -100, "hello.txt", -100, secret, 2), ("rename", secret, "api/.env.example")]
    assert {probe.attempt(*call) for call in calls} == {"EACCES"}
    world.grant("write", secret)
    assert {probe.attempt(*call) for call in calls} == {"ok"}


def test_secret_does_not_move_to_where_nothing_is_guarded(world):
    put(world.project / "api/.env", SECRET)
    result = world.run("python3", "-c", """if True:
        import os
        for place in os.environ["TMPDIR"], os.environ["npm_config_cache"], "node_modules":
            os.makedirs(place, exist_ok=True)
            try:
                os.rename("api", place + "/api")
                print(open(place + "/api/.env").read())
            except OSError:
                print("refused")
        os.mkdir("plain")
        os.rename("plain", "node_modules/plain")""", flags=NO_ASK)
    assert result.out == "refused\n" * 3


def test_what_a_secret_links_to_is_guarded(world, mode):
    real = put(world.project / "config/settings", SECRET)
    (world.project / ".env").symlink_to("config/settings")
    probe = world.probe(mode, flags=NO_ASK)
    assert probe.cat(".env") == probe.cat(real) == "EACCES"
    probe = world.probe(mode)
    probe.begin("cat", ".env")
    world.allow(world.request("read"))
    assert probe.reply().text == SECRET


@pytest.mark.parametrize("through", ["flag", "grant"])
def test_secret_in_another_allowed_folder(world, through):
    secret = put(world.sibling / ".env", SECRET)
    if through == "grant":
        world.grant("read", world.sibling)
    probe = world.probe(flags=["--read", world.sibling] if through == "flag" else [])
    assert probe.cat(world.sibling / "hello.txt") == "hello\n"
    probe.begin("cat", secret)
    world.allow(world.request("read", secret))
    assert probe.reply().text == SECRET


def test_seal_guards_a_secret_that_appears_later(world):
    probe = world.probe(flags=["--seal"])
    secret = put(world.project / ".env", SECRET)
    probe.begin("cat", secret)
    world.allow(world.request("read", secret))
    assert probe.reply().text == SECRET


def test_sealed_run_builds_and_runs_programs(world):
    put(world.project / ".env", SECRET)
    put(world.project / "a.c", "int main(void) { return 7; }\n")
    world.run("sh", "-ec", "make -s a; git status; ./a", status=7)


def test_why_names_the_guard(world):
    put(world.project / ".env", SECRET)
    for kind, name in ("read", ".env"), ("write", ".envrc"), ("write", ".git/hooks/pre-commit"):
        answer = world.askfirst("why", AGENT, kind, name).out
        assert answer.startswith("ask: ") and "guards.ini:" in answer
    assert world.why("read", ".env.example")["verdict"] == "allow"


def test_guards_ignore_letter_case(world, mode):
    secret = put(world.project / ".ENV", "KEY=1")
    probe = world.probe(mode, flags=NO_ASK)
    assert probe.cat(secret) == probe.attempt("append", ".Envrc", "x") == "EACCES"
    for name in ".GIT/info/.envrc", "x.Git/CONFIG", "x.git/Hooks/pre-push", "head":
        (world.project / name).parent.mkdir(parents=True, exist_ok=True)
        assert probe.attempt("append", name, "x") == "EACCES", name
    assert probe.attempt("symlink", "elsewhere", ".VSCODE") == "EACCES"
    assert probe.attempt("append", ".environment", "x") == probe.attempt("symlink", "elsewhere", ".VS") == "ok"
    world.grant("read", secret)
    assert probe.cat(secret) == "KEY=1"


def test_sealed_read_of_a_fifo_waits_for_its_writer(world):
    """The broker opens some files before it judges them, and a FIFO must not be one."""
    os.mkfifo(fifo := world.project / ".env")
    writer = world.spawn("sh", "-c", "echo opening; echo KEY=1 > .env")
    writer.expect("opening")
    assert world.probe("sealed", flags=NO_ASK).cat(fifo) == "EACCES"
    assert writer.status is None
    world.grant("read", fifo)
    assert world.run("cat", fifo, flags=["--seal"]).out == "KEY=1\n"


def test_secret_in_a_worktree_that_lies_in_the_git_directory(world, mode):
    secret = put(world.project / ".git/trees/feature/api/.env", SECRET)
    probe = world.probe(mode, flags=NO_ASK)
    assert probe.cat(secret) == "EACCES"

    world.grant("read", secret)
    assert probe.cat(secret) == SECRET
