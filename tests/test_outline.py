"""What a person at a terminal is told of a run: its first and last lines, and a shell's prompt. And --strict."""
import re

import pytest

from harness import put
from harness.process import Terminal

TOKEN = {"GITHUB_TOKEN": "ghp_" + "a" * 36}
RUN = "askfirst run --agent tester --"


def lines(result):
    return re.findall(r"askfirst: (.*?)\r*\n", result.out)


def test_start_and_end(world):
    put(world.project / "old/a", "a")
    script = "echo more >> hello.txt; touch new passing; rm passing; rm old/a"
    start, end = lines(world.terminal("sh", "-c", script, env=TOKEN).finish())
    assert start.startswith("tester is confined to ~/code/proj; withheld: GITHUB_TOKEN")
    assert "3 changes" in end

    review, undo = re.findall(r"askfirst \w+ \w+", end)
    assert "old/a" in world.host(review)
    world.host(undo)
    assert (world.project / "old/a").read_text() == "a"


def test_a_run_that_changed_nothing(world):
    assert lines(world.terminal("true").finish()) == ["tester is confined to ~/code/proj; no variable is withheld"]


def test_neither_goes_to_standard_output(world):
    result = world.spawn("sh", "-c", f"{RUN} sh -c 'echo x; touch new' > ../out", kind=Terminal).finish()
    assert len(lines(result)) == 2
    assert (world.project.parent / "out").read_text() == "x\n"


def test_neither_appears_in_scripts(world):
    assert world.run("touch", "new") == (0, "", "")
    script = put(world.home / "script", f"{RUN} touch newer\necho done\n")
    assert world.spawn("sh", script, kind=Terminal).finish().out.strip() == "done"


@pytest.mark.parametrize("shell, rc, text", [
    (["bash"], ".bashrc", "PROMPT_COMMAND='PS1=\"mine> \"'"),
    (["bash", "-l"], ".profile", "PS1='mine> '"),
    (["zsh"], ".zshrc", "theme() { PS1='mine> ' }; precmd_functions+=(theme)"),
    (["zsh"], "zdot/.zshrc", "PS1='mine> '"),
    (["fish"], ".config/fish/config.fish", "function fish_prompt; printf 'mine> '; end"),
    (["dash"], ".profile", "")])
def test_a_confined_shell_shows_it(world, shell, rc, text):
    folder = put(world.home / rc, text + "\n").parent
    env = {"PS1": "mine> "} | ({"ZDOTDIR": str(folder)} if folder.name == "zdot" else {})
    terminal = world.terminal(*shell, flags=["--no-ask"], env=env)
    terminal.expect(r"\(askfirst\) mine> ")
    terminal.send("echo a''b\n")
    terminal.expect(r"(?s)ab\r.*\(askfirst\) mine> ")
    assert "(askfirst) (askfirst)" not in terminal.out


def test_a_confined_shell_does_not_list_its_own_history(world):
    history = put(world.home / ".bash_history", "earlier\n")
    terminal = world.terminal("bash")
    terminal.expect(r"\(askfirst\) ")
    terminal.send("true\nexit\n")
    assert "history" not in terminal.finish().out
    assert str(history) in [entry["target"] for entry in world.listing("log", "--event", "denial")]

    assert ".bash_history" in world.run("cat", history, status=1).err.partition("was not allowed to")[2]


@pytest.mark.parametrize("script, status", [
    ("cat hello.txt", 0),
    ("cat ~/.curlrc; true", 0),
    ("cat ~/Documents/taxes.txt; true", 123),
    ("cat denied; true", 123),
    ("ls ~/.local/state/askfirst; true", 123),
    ("cat ~/Documents/taxes.txt; exit 7", 7),
    ("cat ~/Documents/taxes.txt; kill $$", -15)])
def test_strict(world, script, status):
    put(world.home / ".curlrc")
    put(world.project / "denied")
    put(world.project / ".askfirst", "[deny]\nread = ./denied\n")
    result = world.run("sh", "-c", script, flags=["--strict"], status=status)
    assert ("--strict exits 123" in result.err) == (status == 123)


def test_strict_passes_once_it_is_granted(world):
    world.grant("read", world.documents)
    world.run("cat", world.taxes, flags=["--strict"])


@pytest.mark.parametrize("flags", [[], ["--seal"]])
def test_a_refused_key_is_counted_once_and_not_offered(world, flags):
    run = world.start("cat", world.key, flags=flags)
    world.deny(world.request())
    assert run.finish(1).err.endswith("  read the file ~/.ssh/id_ed25519: you denied it\n")


@pytest.mark.parametrize("flags", [[], ["--seal"]])
def test_a_key_that_nobody_was_asked_for_comes_with_its_warning(world, flags):
    said = world.run("cat", world.key, world.key, flags=["--no-ask", *flags], status=1).err
    assert re.search(r"\(2 times\)\n.*passwords or keys.*\n.*askfirst grant", said)
