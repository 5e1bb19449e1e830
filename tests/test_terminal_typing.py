"""Typing that is meant for something else answers no prompt, and each answer leaves a line."""
import time

import pytest

from harness import AGENT, KEY, put
from harness.process import Terminal
from harness.tmux import QUIET, Tmux

CTRL_Y = "\x19"
LONG = 2.6  # seconds; longer than the silence that makes a key an answer
ALLOWED = f"^askfirst: Allowed: {AGENT} may read the file ~/Documents/taxes.txt$"


@pytest.fixture(params=["run", "watch"])
def ask(request, world):
    """Types some text and then has a run ask for the ssh key. Gives the terminal that prompts, and the run."""
    def start(typed_before):
        script = f"echo ready; until [ -e go ]; do sleep 0.1; done; cat {world.key}"
        if request.param == "run":
            terminal = run = world.terminal("sh", "-c", script)
        else:
            terminal = world.spawn(world.program, "watch", kind=Terminal)
            terminal.expect("Waiting for requests")
            run = world.start("sh", "-c", script)
        run.expect("ready")
        terminal.send(typed_before)
        put(world.project / "go")
        world.request()
        terminal.expect(r"\[y\] Allow")
        time.sleep(QUIET)
        return terminal, run
    return start


def play(terminal, script):
    """Sends the strings, and pauses for the numbers."""
    for step in script:
        if isinstance(step, str):
            terminal.send(step)
        else:
            time.sleep(step)


@pytest.mark.parametrize("typed_before, script", [
    pytest.param("fix it ", ["a", 0.1, "n", 0.1, "d", 0.1, " test"], id="after-a-pause"),
    pytest.param("esto ", ["y", LONG, " ", QUIET, "o", LONG, " eso"], id="one-letter-words"),
    pytest.param("", ["y", LONG, "\r"], id="one-letter-line"),
    pytest.param("", ["o", QUIET, "k", QUIET, "a", QUIET, "y"], id="slowly"),
    pytest.param("", ["y", 0.66, *["y", 0.03] * 10], id="held-key"),
    pytest.param("", ["y\r", QUIET, "un perro ", QUIET, "y", LONG, " un gato"], id="pastes"),
    pytest.param("", ["a", LONG, "y", QUIET, "p", QUIET, "\t", QUIET, "a", QUIET, "\r"], id="after-the-question"),
])
def test_typing_answers_nothing(world, ask, typed_before, script):
    terminal, run = ask(typed_before)
    play(terminal, [*script, LONG])
    assert len(world.pending()) == 1
    assert world.listing("grants") == []

    terminal.send("y")
    terminal.expect(r"Allow\?")
    play(terminal, [QUIET, CTRL_Y])
    terminal.expect(f"Allowed: {AGENT} may read the file ~/.ssh/id_ed25519")
    assert KEY.strip() in run.finish().out


@pytest.mark.parametrize("key, question, scope", [("p", "this project", "project"), ("a", "every project", "always")])
def test_lasting_answer_is_confirmed(world, ask, key, question, scope):
    terminal, run = ask("")
    terminal.send(key)
    terminal.expect(rf"{question}\?  \[Ctrl-Y\] Confirm")
    time.sleep(LONG)
    assert world.listing("grants") == []

    terminal.send(CTRL_Y)
    terminal.expect("Always allowed")
    run.finish()
    assert [grant["scope"] for grant in world.listing("grants")] == [scope]


def test_denial_leaves_a_line_above_the_output_that_follows(world):
    tmux = Tmux(world)
    tmux.run("cat", world.taxes)
    tmux.answer("n")
    tmux.shows(f"^askfirst: Denied: {AGENT} may not read the folder ~/Documents\ncat: .*Permission denied")


def test_line_appears_when_the_program_leaves_the_alternate_screen(world):
    tmux = Tmux(world)
    tmux.run("sh", "-c", f"stty raw; tput smcup; cat {world.taxes}; head -c1; tput rmcup; printf back; sleep 300")
    tmux.answer("y")
    tmux.shows("taxes: 42")
    assert "Allowed" not in tmux.screen()

    tmux.keys("x")
    tmux.shows(ALLOWED + "\nback")


@pytest.mark.parametrize("drawing", ["printf drawn", "tput smcup"])
def test_line_appears_when_the_run_ends(world, drawing):
    tmux = Tmux(world)
    tmux.run("sh", "-c", f"stty raw; {drawing}; head -c0 {world.taxes}")
    tmux.answer("y")
    tmux.shows(ALLOWED + "\nready>")
