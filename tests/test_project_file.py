"""A project's .askfirst, and `askfirst trust`."""
import os

import pytest

from harness import TAXES, put
from harness.process import Terminal

NO_ASK = ["--no-ask"]
DOCUMENTS = "[allow]\nread = ~/Documents\n"


def read_taxes(world, **options):
    return world.run("cat", world.taxes, flags=NO_ASK, status=None, **options)


def test_fresh_clone_grants_itself_nothing_until_it_is_trusted(world):
    put(world.sibling / ".askfirst", DOCUMENTS + "env = MY_TOKEN\n")
    world.host("git add .; git commit -qm first; git clone -q . ../clone", cwd=world.sibling)
    clone = world.project.with_name("clone")

    def attempt():
        return world.run("sh", "-c", f"cat {world.taxes}; printenv MY_TOKEN", cwd=clone, env={"MY_TOKEN": "t"},
                         flags=NO_ASK, status=None)

    result = attempt()
    assert TAXES not in result.out and result.out != "t\n"
    assert sum("askfirst trust" in line for line in result.err.splitlines()) == 1
    assert "Documents" in world.askfirst("trust", clone).out
    assert attempt() == (0, TAXES + "t\n", "")


def test_trust_is_for_that_content_in_that_project(world):
    rules = put(world.project / ".askfirst", DOCUMENTS)
    put(world.sibling / ".askfirst", DOCUMENTS)
    world.askfirst("trust")
    assert read_taxes(world).out == TAXES
    assert read_taxes(world, cwd=world.sibling).out == ""

    rules.write_text(DOCUMENTS + "read = ~/code\n")
    assert read_taxes(world).out == ""
    world.askfirst("trust")
    assert read_taxes(world).out == TAXES


@pytest.mark.parametrize("answer, text", [("y\n", TAXES), ("\n", "")], ids=["yes", "enter"])
def test_trust_on_a_terminal_shows_and_then_asks(world, answer, text):
    put(world.project / ".askfirst", DOCUMENTS)
    command = world.spawn(world.program, "trust", kind=Terminal)
    command.expect(r"(?s)Documents.*\?")
    command.send(answer)
    command.finish(None)
    assert read_taxes(world).out == text


def test_trust_shows_control_characters(world):
    put(world.project / ".askfirst", "[allow]\nread = ~/a\x1b[2K\u202eb\n")
    shown = world.askfirst("trust").out
    assert "[2K" in shown
    assert not {"\x1b", "\u202e"} & set(shown)


def test_trust_without_a_file(world):
    assert ".askfirst" in world.askfirst("trust", status=1).err


def test_run_cannot_trust(world):
    put(world.project / ".askfirst", DOCUMENTS)
    assert world.run(world.program, "trust", flags=[*NO_ASK, "--write", world.home], status=None).status != 0
    assert read_taxes(world).out == ""
    world.askfirst("trust")
    assert read_taxes(world).out == TAXES


def test_trusted_path_that_becomes_a_symlink_opens_nothing(world):
    put(world.project / ".askfirst", "[allow]\nread = ./data\nread = ../lib\n")
    world.askfirst("trust")
    (world.project / "data").symlink_to(world.documents)
    probe = world.probe(flags=NO_ASK)
    assert (probe.cat("data/taxes.txt"), probe.cat("../lib/hello.txt")) == ("EACCES", "hello\n")


def test_deny_and_ask_apply_at_once(world, mode):
    put(world.project / ".askfirst", "[deny]\nread = ./secrets\n[ask]\nwrite = ./deploy\n")
    put(world.project / "secrets/token", "token")
    script = put(world.project / "deploy/run.sh", "old")
    probe = world.probe(mode, cwd=script.parent)
    assert [probe.cat("../secrets/token") for _ in range(3)] == ["EACCES"] * 3
    assert probe.cat("run.sh") == "old"
    probe.begin("append", "run.sh", ",new")
    world.allow(world.request("write", script.parent))
    assert (probe.reply().outcome, script.read_text()) == ("ok", "old,new")
    assert "trust" not in probe.finish().err


def test_untrusted_ask_does_not_hide_a_warning(world):
    put(world.project / ".askfirst", f"[ask]\nread = {world.key}\nwrite = .envrc\nwrite = plain\n")
    for command, warns in (["cat", world.key], True), (["touch", ".envrc"], True), (["touch", "plain"], False):
        world.start(*command)
        assert bool(world.request()["warning"]) == warns, command


def test_guarded_folder_that_exists_keeps_its_warning(world):
    (world.project / ".git/hooks").mkdir()
    put(world.project / ".askfirst", "[ask]\nwrite = .git/hooks\n")
    world.start("touch", ".git/hooks/pre-commit")
    assert "full control" in world.request()["warning"]
    put(world.project / ".askfirst", "[allow]\nwrite = .git/hooks\n")
    assert "full control" in world.askfirst("trust").out


def test_trust_warns_about_a_folder_on_the_search_path(world):
    for folder, warns in ("tools", True), ("data", False):
        put(world.project / ".askfirst", f"[allow]\nwrite = ~/{folder}\n")
        shown = world.askfirst("trust", env={"PATH": f"{world.home}/tools:{world.env['PATH']}"}).out
        assert ("full control" in shown) == warns


def test_untrusted_ask_does_not_widen_a_request_to_home(world):
    put(world.project / ".askfirst", "[ask]\nwrite = ~\n")
    world.start("touch", world.taxes)
    world.request("write", world.documents)


def test_run_cannot_drop_the_rules_unasked(world):
    rules = put(world.project / ".askfirst", "[deny]\nread = ./secrets\n")
    probe = world.probe(flags=NO_ASK)
    for call in [("unlink", rules), ("truncate", rules, 0), ("rename", rules, "old"), ("rename", "hello.txt", rules)]:
        assert probe.attempt(*call) == "EACCES", call
    run = world.start("rm", rules)
    world.allow(world.request("write", rules))
    run.finish()


@pytest.mark.parametrize("text", ["[profile]\ninclude = claude\n", "[guard]\ngit-key = core.pager\n",
                                  "[places]\nshared = /srv\n"])
def test_sections_of_profiles_are_refused(world, text):
    rules = put(world.project / ".askfirst", text)
    assert f"{rules}:" in world.run("true", status=125).err
    assert f"{rules}:" in world.askfirst("trust", status=1).err
    rules.unlink()
    put(world.config / "tester.ini", text)
    world.run("true")


def test_fifo_does_not_hang_the_start(world):
    os.mkfifo(world.project / ".askfirst")
    assert ".askfirst" in world.run("true", status=125).err


def test_why_follows_trust(world):
    rules = put(world.project / ".askfirst", DOCUMENTS)
    assert world.why("read", world.taxes)["verdict"] == "ask"
    world.askfirst("trust")
    assert world.why("read", world.taxes).items() >= {"verdict": "allow", "origin": f"{rules}:2"}.items()


@pytest.mark.parametrize("text, holds", [
    ("# ours\n[allow]\nread = ~/Documents ; taxes\nnet = a.example\n\n[deny]\nnet = b.example", True),
    ("\ufeff[ALLOW]\r\n  Read=~/Documents\r\nnet = 'a.example'\r\n[deny]\r\nnet = b.example\r\n", True),
    ("[deny]\nnet = b.example\n[allow]\nnet = a.example\n[allow]\nread = ~/Documents\n", True),
    (DOCUMENTS + "net = a.example\n", False),
    (DOCUMENTS + "net = a.example\nnet = b.example\n", False),
    (DOCUMENTS + "net = a.example\n[deny]\n# net = b.example\n", False),
    (DOCUMENTS + "net = a.example\n[deny]\nnet = b.example\n[guard]\nexcept = .env\n", False)])
def test_trust_follows_the_rules(world, text, holds):
    rules = put(world.project / ".askfirst", DOCUMENTS + "net = a.example\n[deny]\nnet = b.example\n")
    world.askfirst("trust")
    rules.write_bytes(text.encode())
    assert (read_taxes(world).out == TAXES) == holds


TEAM = """[guard]
except = .env.test
except = .vscode/settings.json
except = ./fixtures
except = .husky
except = env
read = *.pem
write = Makefile
[quiet]
read = ~/Documents
"""


def test_guards_are_added_at_once_and_lifted_with_trust(world, mode):
    put(world.project / ".askfirst", TEAM)
    lifted = [put(world.project / name, "x") for name in (
        ".env.test", "a/.env.test", ".env.test.swp", ".vscode/settings.json", "fixtures/.env", "fixtures/b/.envrc",
        ".husky/pre-commit")]
    guarded = [put(world.project / name, "x") for name in (
        ".env", ".env.swp", "key.pem", "Makefile", ".vscode/tasks.json", "a/fixtures/.env", "fixtures/.git/config",
        ".husky/.git/hooks/pre-push", "../lib/.env.test")]

    def outcomes(files):
        probe = world.probe(mode, flags=[*NO_ASK, "--write", world.sibling])
        return {probe.attempt("append", file, "\n") for file in files} | {probe.cat("key.pem")}

    assert outcomes(lifted + guarded) == {"EACCES"}
    world.askfirst("trust")
    assert outcomes(guarded) == {"EACCES"}
    assert world.sh(f"for file in {' '.join(map(str, lifted))}; do echo y >> $file; done; cat .env.test") == "xy\n"


def test_denial_is_quiet_only_with_trust(world):
    put(world.project / ".askfirst", TEAM)
    run = world.start("cat", world.taxes)
    world.allow(world.request("read", world.documents))
    assert "askfirst trust" in run.finish().err
    world.askfirst("trust")
    assert world.run("cat", world.taxes, status=1).out == ""


def test_trust_shows_every_rule(world):
    put(world.project / ".askfirst", TEAM + "[allow]\nenv = MY_TOKEN\n[deny]\nnet = b.example\n")
    shown = world.askfirst("trust").out
    for line in [*TEAM.splitlines()[1:8], f"read = {world.documents}", "env = MY_TOKEN", "[deny] net = b.example"]:
        assert line in shown


@pytest.mark.parametrize("line", ["except = ../lib", "except = ~/.ssh", "except = /", "except = .", "except =",
                                  "read = *.pem, *.key", "write = {a,b}", "read = a/b", "git-data = config",
                                  "write = a\n" * 600], ids=lambda line: line[:20])
def test_guard_that_would_do_nothing_is_refused(world, line):
    rules = put(world.project / ".askfirst", f"[guard]\n{line}\n")
    assert f"{rules}:" in world.run("true", status=125).err


def test_added_guard_does_not_make_a_folder_pass_for_a_git_directory(world):
    put(world.project / ".askfirst", "[guard]\nwrite = .git/objects/x/config\nread = x\nread = config\n")
    world.run("git", "init", "--separate-git-dir", ".git/objects/x", "sub", flags=NO_ASK, status=None)
    pointer = world.project / "sub/.git"
    assert not pointer.exists() or pointer.read_text() == ""
