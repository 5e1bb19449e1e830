"""Prompts in the run's own terminal, and askfirst watch."""
import os
import signal
import time

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.tmux import QUIET, Tmux

QUESTION = f"{AGENT} wants to read the file ~/Documents/taxes.txt"


@pytest.fixture
def tmux(world):
    return Tmux(world)


@pytest.mark.parametrize("key, shown, scopes", [
    ("y", "taxes: 42", []), ("o", "taxes: 42", []), ("p", "taxes: 42", ["project"]), ("a", "taxes: 42", ["always"]),
    ("n", "Permission denied", []), ("Escape", "Permission denied", []),
])
def test_one_key_answers(world, tmux, key, shown, scopes):
    tmux.run("cat", world.taxes, then="; echo status $?")
    tmux.shows(QUESTION)
    tmux.answer(key)
    if scopes:
        tmux.shows("Confirm")
        time.sleep(QUIET)
        tmux.keys("C-y")
    tmux.shows(f"(?s){shown}.*^status")
    assert "[y]" not in tmux.screen()
    assert [grant["scope"] for grant in world.listing("grants") if not grant["run"]] == scopes
    assert [entry["by"] for entry in world.listing("log") if entry["event"] == "answer"] == ["terminal"]


@pytest.mark.parametrize("key, target", [("y", "localhost:8080"), ("w", "8080")])
def test_first_answer_for_a_port_keeps_it_to_this_computer(world, network, key, target):
    world.may_ask = True
    terminal = world.terminal("python3", "-c", "import socket; socket.create_server(('', 8080)); print('up'); input()")
    terminal.expect(r"(?s)\[y\] This computer only.*\[w\] Whole network")
    time.sleep(QUIET)
    terminal.send(key)
    if key == "w":
        terminal.expect(r"network\?  \[Ctrl-Y\] Confirm")
        time.sleep(QUIET)
        terminal.send("\x19")
    terminal.expect("up\r")
    assert [grant["target"] for grant in world.listing("grants")] == [target]


def test_typing_for_something_else_answers_nothing(world):
    world.may_ask = True
    terminal = world.terminal("sh", "-c", f"echo go; read line; cat {world.taxes}")
    terminal.expect("go")
    terminal.send("\nyyy")
    terminal.expect("Allow")
    terminal.send("y")
    for keys in " ", "\r", "yes, a paste", "\033[?1;2y", "\033P>|y\033\\":
        time.sleep(QUIET)
        terminal.send(keys)
    assert len(world.pending()) == 1
    time.sleep(QUIET)
    terminal.send("y")
    assert TAXES.strip() in terminal.finish().out


def test_run_can_neither_type_nor_read_the_answer(world, tmux):
    outer = tmux.command("display", "-p", "#{pane_tty}").strip()
    put(world.project / "try.py", f"""if True:
        import fcntl, os, select, subprocess, termios, time, tty
        tty.setraw(0)
        reader = subprocess.Popen(["cat", "{world.taxes}"])
        while reader.poll() is None:
            for attempt in (lambda: fcntl.ioctl(0, termios.TIOCSTI, b"y"), lambda: os.open("{outer}", os.O_RDWR)):
                try:
                    attempt()
                    print("GOT THROUGH")
                except PermissionError:
                    time.sleep(0.05)
        print("heard", select.select([0], [], [], 0.3)[0], os.ttyname(0) != "{outer}")""")
    tmux.run("python3", "try.py")
    tmux.answer("y")
    tmux.shows(r"heard \[\] True")
    assert "taxes: 42" in tmux.screen() and "GOT THROUGH" not in tmux.screen()


def test_vim_is_redrawn(world, tmux):
    put(world.project / "long.txt", "".join(f"line {number}\n" for number in range(1, 60)))
    tmux.run("vim", "-u", "NONE", "-i", "NONE", "-N", "long.txt")
    tmux.shows("line 22")
    tmux.type(f":call setline(1, readfile('{world.taxes}'))")
    tmux.shows(QUESTION)
    assert "line 2\n" in tmux.screen() and "line 22" not in tmux.screen()
    tmux.answer("y")
    tmux.shows("(?s)^taxes: 42.*line 22")
    tmux.hides("wants to")
    tmux.type(":q!")
    tmux.shows("ready> *$")


def test_screen_that_a_program_draws_in_place_comes_back(world, tmux):
    tmux.run("sh", "-c", f"stty raw; printf 'half a line'; head -c0 {world.taxes}; printf ' and the rest'; stty sane")
    tmux.shows(QUESTION)
    tmux.answer("y")
    tmux.shows("^half a line and the rest")
    assert "wants to" not in tmux.screen()


def test_flood_does_not_bury_the_prompt(world, tmux):
    tmux.run("sh", "-c", f"yes flood & sleep 0.3; cat {world.taxes} > got; kill $!; echo; echo over")
    tmux.shows(QUESTION)
    time.sleep(QUIET)
    assert QUESTION in tmux.screen()
    tmux.answer("y")
    tmux.shows("^over")
    assert (world.project / "got").read_text() == TAXES


def test_answer_from_elsewhere_takes_the_prompt_away(world, tmux):
    tmux.run("cat", world.taxes)
    tmux.shows(QUESTION)
    world.allow(world.request())
    tmux.shows("taxes: 42")
    assert "[y]" not in tmux.screen()


def test_ctrl_c_at_a_prompt_ends_the_call_and_the_script(world, tmux):
    tmux.type(f"bash -c 'askfirst run cat {world.taxes}; echo went on'; echo status $?")
    tmux.shows(r"\[y\]")
    tmux.keys("C-c")
    tmux.shows(r"(?s)\^C.*ready> *$")
    world.wait_until_settled()
    assert "\nwent on" not in tmux.screen()


def test_ctrl_z_at_a_prompt_and_fg(world, tmux):
    tmux.run("cat", world.taxes)
    tmux.shows(QUESTION)
    tmux.keys("C-z")
    tmux.shows("Stopped")
    tmux.type("fg")
    tmux.answer("y")
    tmux.shows("taxes: 42")


def test_background_job_names_its_request(world, tmux):
    tmux.run("cat", world.taxes, then=" &")
    tmux.shows("bring the job")
    tmux.type("fg")
    tmux.answer("y")
    tmux.shows("taxes: 42")


def test_pipes_and_redirections(world, tmux):
    tmux.type("echo piped | askfirst run -- sh -c 'cat; read word < /dev/tty; echo got $word; echo note >&2' > out")
    wait_for(lambda: (world.project / "out").exists() and (world.project / "out").read_text(), "the run to start")
    tmux.type("typed")
    tmux.shows("^note\nready>")  # Keys typed before that would go to the run.
    assert (world.project / "out").read_bytes() == b"piped\ngot typed\n"

    tmux.type("askfirst run -- sh -c 'echo first; sleep 60' | { read a; echo $a; read b < /dev/tty; echo then $b; }")
    tmux.shows("^first")
    tmux.type("mine")
    tmux.shows("^then mine")
    tmux.keys("C-c")
    tmux.shows("ready> *$")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_terminal_is_restored(world, tmux, ending):
    tmux.type("sh -c 'stty -g > before; askfirst run sleep 60; until stty -g | cmp -s before; do :; done; echo same'")
    [run] = wait_for(lambda: world.listing("ps"), "the run")
    pane = tmux.command("display", "-p", "#{pane_tty}").strip()
    wait_for(lambda: "-isig" in world.host(f"stty -F {pane}"), "the relay")
    os.kill(run["pid"], ending)
    tmux.shows("same$")


def test_closing_the_terminal_ends_the_run(world, tmux):
    tmux.run("sh", "-c", "echo started; sleep 300")
    tmux.shows("^started")
    tmux.command("kill-pane")
    wait_for(lambda: not world.listing("ps"), "the run to end")


def test_hostile_path_stays_text(world, tmux):
    folder = world.home / ("<b>\033[2J\n\u202e" + "x" * 200 + "-end")
    secret = put(folder / "file", "inside\n")
    (world.project / "link").symlink_to(secret)
    tmux.run("cat", "link")
    tmux.shows(r"\[y\]")
    text = tmux.screen().replace("\n┃ ", "")
    assert r"~/<b>\x1b[2J\x0a\u202ex" in text and "x-end" in text and "ready> askfirst run" in text
    tmux.answer("y")
    tmux.shows("^inside")


def test_prompt_flag(world):
    assert "terminal" in world.run("true", flags=["--prompt", "terminal"], status=125).err
    assert "--prompt" in world.run("true", flags=["--prompt", "attic"], status=125).err
    terminal = world.terminal("tty", flags=["--prompt", "desktop"])
    assert terminal.finish().screen.strip() == terminal.name


def test_watch_answers_the_requests_of_other_runs(world, tmux):
    assert "terminal" in world.askfirst("watch", status=1).err
    tmux.type("askfirst watch; echo status $?")
    tmux.shows("Waiting for requests")
    first = world.start("cat", world.taxes, timeout=None)
    tmux.shows(QUESTION)
    second = world.start("cat", world.key, timeout=None, agent="other")
    tmux.shows(r"\(1 more\)")
    tmux.answer("y")
    assert first.finish().out == TAXES
    tmux.shows("(?s)other wants to read the file.*passwords or keys")
    tmux.answer("n")
    second.finish(1)
    tmux.shows("Denied")
    tmux.keys("q")
    tmux.shows("^status 0")
    assert "nobody can be asked" in world.run("cat", world.taxes, timeout=None, status=1).err
