"""Agents and shells as people have them set up. scripts/check-agents does the same with the real agents."""
import pytest

from harness import put

NO_ASK = ["--no-ask"]
SWITCHED_OFF = "own sandbox cannot start inside a run, so it is switched off"


def launch(world, name, *arguments, **options):
    """Returns the arguments that an agent of that name gets, then $GEMINI_SANDBOX, and how often the line was said."""
    put(world.bin / name, '#!/bin/sh\nprintf "%s\\n" "$@" "$GEMINI_SANDBOX"\n', 0o755)
    result = world.run(name, *arguments, agent=None, **options)
    return result.out.splitlines(), result.err.count(SWITCHED_OFF)


def test_codex_starts_with_its_sandbox_off_unless_the_user_chooses_one(world):
    assert launch(world, "codex", "exec", "a b") == (["-c", "sandbox_mode=danger-full-access", "exec", "a b", ""], 1)
    assert launch(world, "codex", "--sandbox=read-only") == (["--sandbox=read-only", ""], 0)
    assert world.run("echo", "hi", agent="codex") == (0, "hi\n", "")

    put(world.config / "codex.ini", "[profile]\nsandbox-off = codex\n")
    assert launch(world, "codex", "exec") == (["exec", ""], 0)


def test_claude_hears_of_it_only_where_its_settings_have_a_sandbox(world):
    given = ["--settings", '{"sandbox":{"enabled":false}}', "-p", ""]
    assert launch(world, "claude", "-p") == (given, 0)
    put(world.project / ".claude/settings.json", '{"sandbox": {"enabled": true}}')
    assert launch(world, "claude", "-p") == (given, 1)
    assert launch(world, "claude", "--settings", "mine.json") == (["--settings", "mine.json", ""], 0)


def test_gemini_has_its_variable_replaced(world):
    assert launch(world, "gemini") == (["false"], 0)
    assert launch(world, "gemini", env={"GEMINI_SANDBOX": "docker"}) == (["false"], 1)


def test_instructions_above_the_project_can_be_read(world):
    files = [put(world.home / name, "text") for name in [
        "CLAUDE.md", "code/CLAUDE.local.md", "code/.claude/rules/a.md"]]
    planted = world.home / "code/CLAUDE.md"
    planted.symlink_to(world.taxes)
    closed = [planted, put(world.home / "code/notes.md"), put(world.sibling / "CLAUDE.md")]

    probe = world.probe(agent="claude", flags=NO_ASK)
    assert [probe.cat(file) for file in files + closed] == ["text"] * 3 + ["EACCES"] * 3
    assert probe.attempt("append", files[0], "x") == "EACCES"
    assert world.probe(flags=NO_ASK).cat(files[0]) == "EACCES"


@pytest.mark.parametrize("name", ["settings.json", "CLAUDE.md", "skills/a/SKILL.md"])
def test_settings_linked_into_dotfiles_can_be_read_and_the_rest_cannot(world, name):
    top = name.split("/")[0]
    put(world.home / "dotfiles/claude" / name, "text")
    other = put(world.home / "dotfiles/claude/other", "other")
    (world.home / ".claude").mkdir()
    link = world.home / ".claude" / top
    link.symlink_to(f"../dotfiles/claude/{top}")

    probe = world.probe(agent="claude", flags=NO_ASK)
    assert [probe.cat(world.home / ".claude" / name), probe.cat(other)] == ["text", "EACCES"]
    assert probe.attempt("unlink", link) == "EACCES"

    run = world.start("sh", "-ec", f"echo new > ~/.claude/{name}", agent="claude")
    world.allow(world.request("write", link.resolve()))
    run.finish()


def test_run_cannot_make_such_a_link_for_the_next_run(world, mode):
    (world.home / ".claude").mkdir()
    skills, made = world.home / ".claude/skills", world.home / ".claude/made"
    probe = world.probe(mode, agent="claude")
    assert probe.attempt("symlink", world.documents, made) == "ok"
    assert {probe.attempt("symlink", world.documents, skills), probe.attempt("rename", made, skills),
            probe.attempt("link", made, skills)} == {"EACCES"}
    assert probe.attempt("mkdir", skills, 0o700) == probe.attempt("append", skills / "a", "x") == "ok"


def test_shells_read_their_settings_and_cannot_change_them(world):
    files = [put(world.home / name, "true\n") for name in [
        ".oh-my-zsh/oh-my-zsh.sh", ".bashrc.d/aliases", ".config/fish/config.fish"]]
    put(world.home / ".zshrc", ". ~/.oh-my-zsh/oh-my-zsh.sh\n")
    assert world.sh("zsh -ic 'echo zsh'; bash -c '. ~/.bashrc.d/aliases'; fish -c 'echo fish'") == "zsh\nfish\n"

    probe = world.probe(flags=[*NO_ASK, "--write", world.home])
    assert {probe.attempt("append", file, "x") for file in files} == {"EACCES"}


@pytest.mark.parametrize("login", ["me:hush@", "hush@"])
def test_pips_settings_lose_their_login(world, login):
    settings = put(world.home / ".config/pip/pip.conf", "[global]\nindex-url = https://example.org/simple\n")
    assert "index-url" in world.run("cat", settings).out

    put(settings, f"[global]\nindex-url = https://{login}example.org/simple\n")
    seen = world.run("cat", settings).out
    assert "@example.org/simple" in seen and "hush" not in seen
    assert "hush" in world.run("cat", settings, flags=["--read", settings]).out


def test_bytecode_beside_a_module_that_can_only_be_read_does_not_ask(world):
    put(world.sibling / "module.py", "print('imported')\n")
    options = {"env": {"PYTHONPATH": str(world.sibling)}}
    assert world.run("python3", "-c", "import module", flags=["--read", world.sibling], **options) == (
        0, "imported\n", "")
    assert not (world.sibling / "__pycache__").exists()

    world.python("import module", flags=["--write", world.sibling], **options)
    assert (world.sibling / "__pycache__").exists()


def test_copilot_finds_the_folder_that_it_would_make(world):
    world.sh("cd ~/.copilot; mkdir -p installed-plugins; touch settings.json.lock", agent="copilot")


@pytest.mark.parametrize("agent, kind, target, verdict", [
    ("claude", "net", "browser-intake-us5-datadoghq.com:443", "deny"),
    ("claude", "net", "formulae.brew.sh:443", "deny"),
    ("claude", "net", "bridge.claudeusercontent.com:443", "allow"), ("opencode", "net", "mcp.exa.ai:443", "allow"),
    ("opencode", "net", "api.githubcopilot.com:443", "allow"), ("other", "exec", "/var/usrlocal/bin/a", "allow"),
    ("other", "read", "/var/lib/ca-certificates/a.pem", "allow"), ("other", "read", "/var/lib/sss/mc/passwd", "allow"),
    ("other", "exec", "/var/lib/gems/3.1.0/a", "allow"), ("other", "read", "/var/lib/sss/db/a", "ask")])
def test_hosts_and_system_folders(world, agent, kind, target, verdict):
    assert world.why(kind, target, agent=agent)["verdict"] == verdict


@pytest.mark.parametrize("line, words", [
    ("sandbox-off = --flag", "PROGRAM"), ("sandbox-off = a 'b", "quote"), ("sandbox-unless = -s", "sandbox-off before"),
    ("read-above = ../a", "leads down"), ("read-linked = a", "starts with ~/"), ("make-folder = /a", "starts with ~/")])
def test_slips_stop_the_run(world, line, words):
    put(world.config / "tester.ini", f"[profile]\n{line}\n")
    error = world.run("true", status=125).err
    assert "tester.ini:2: " in error and words in error
