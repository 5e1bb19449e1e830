"""A run on a terminal: keys that signal, job control and new terminals."""
import signal

import pytest

from harness.process import Terminal, wait_for

CTRL_C, CTRL_Z = "\x03", "\x1a"
PYTHON_READER = "import os; print(open(os.path.expanduser('~/Documents/taxes.txt')).read())"
READERS = {
    "cat": "cat ~/Documents/taxes.txt",
    "static": "busybox cat ~/Documents/taxes.txt",
    "python": f'python3 -c "{PYTHON_READER}"',
    "node": "node -e \"process.on('SIGINT', () => {}); fs.readFileSync(os.homedir() + '/Documents/taxes.txt')\"",
    "builtin": "read line < ~/Documents/taxes.txt",
}


def shell(world, confined):
    command = "env", "PS1=prompt$ ", "HISTFILE=", "bash", "--norc", "-i"
    terminal = world.terminal(*command) if confined else world.spawn(*command, kind=Terminal)
    terminal.expect(r"prompt\$ ")
    return terminal


def test_ctrl_c_ends_a_paused_command(world):
    terminal = world.terminal("cat", world.taxes)
    world.request()
    terminal.send(CTRL_C)
    assert "42" not in terminal.finish(-signal.SIGINT).out
    assert world.pending() == []


def test_ctrl_c_raises_keyboard_interrupt_in_python(world):
    terminal = world.terminal("python3", "-c", PYTHON_READER)
    world.request()
    terminal.send(CTRL_C)
    assert "KeyboardInterrupt" in terminal.finish(-signal.SIGINT).out


@pytest.mark.parametrize("reader", READERS)
def test_ctrl_c_ends_a_paused_call_and_the_run_goes_on(world, reader):
    terminal = shell(world, confined=True)
    terminal.send(READERS[reader] + "\n")
    world.request()
    terminal.send(CTRL_C)
    terminal.expect(r"prompt\$ ")
    world.wait_until_settled()

    terminal.send(READERS["cat"] + "\n")
    world.allow(world.request())
    terminal.expect("taxes: 42")


def test_other_signals_are_handled_and_the_call_keeps_waiting(world):
    terminal = world.terminal("python3", "-c", f"""if True:
        import os, signal
        signal.signal(signal.SIGWINCH, lambda *_: None)
        # The C handler writes the signal's number. Not to the terminal: a prompt there holds the run's output back.
        signal.set_wakeup_fd(os.open("signals", os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK))
        {PYTHON_READER}""")
    request = world.request()
    terminal.expect("Deny")
    terminal.resize(30, 100)
    wait_for(lambda: signal.SIGWINCH in (world.project / "signals").read_bytes(), "the handler")
    world.allow(request)
    assert "taxes: 42" in terminal.finish().out


def test_ctrl_z_and_fg(world):
    terminal = shell(world, confined=False)
    terminal.send("askfirst run -- sh -c 'echo $((6 * 7)); read word; echo got-$word'\n")
    terminal.expect("42")
    terminal.send(CTRL_Z)
    terminal.expect(r"(?s)Stopped.*prompt\$ ")
    terminal.send("fg\n")
    terminal.expect("read word")
    terminal.send("this\n")
    terminal.expect("got-this")


@pytest.mark.parametrize("confined", [False, True], ids=["outer-shell", "inner-shell"])
def test_ctrl_z_stops_a_paused_call_and_fg_resumes_it(world, confined):
    terminal = shell(world, confined)
    terminal.send(("" if confined else "askfirst run --timeout 300 -- ") + READERS["cat"] + "\n")
    request = world.request()
    terminal.send(CTRL_Z)
    terminal.expect(r"(?s)Stopped.*prompt\$ ")
    world.grant("read", world.documents, agent=request["agent"])
    terminal.send("fg\n")
    terminal.expect("taxes: 42")


def test_job_control_inside_a_run(world):
    terminal = shell(world, confined=True)
    terminal.send("sh -c 'echo $((6 * 7)); exec sleep 300'\n")
    terminal.expect("42")
    terminal.send(CTRL_Z)
    terminal.expect(r"(?s)Stopped.*prompt\$ ")
    terminal.send("bg; kill %1; wait %1; exit\n")
    assert "no job control" not in terminal.finish(128 + signal.SIGTERM).out


def test_resize_arrives_with_the_new_size(world):
    terminal = world.terminal("python3", "-c", """if True:
        import os, signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
        print("ready")
        signal.sigwait([signal.SIGWINCH])
        print(*os.get_terminal_size())""")
    terminal.expect("ready")
    terminal.resize(50, 132)
    assert terminal.finish().screen.split() == ["ready", "132", "50"]


def test_own_terminal_opens_by_every_name(world):
    terminal = world.terminal("sh", "-ec", 'echo a > /dev/tty; echo b > "$(tty)"; echo c > /dev/stdout')
    assert terminal.finish().screen.split() == ["a", "b", "c"]


def test_dev_tty_is_the_callers_terminal(world):
    terminal = world.terminal("sh", "-ec", """
        script -qec 'echo inner > /dev/tty' /dev/null > captured
        setsid -w sh -c 'echo detached > /dev/tty' 2> error || true""")
    assert terminal.finish().screen == ""
    assert (world.project / "captured").read_text() == "inner\n"
    assert "No such device" in (world.project / "error").read_text()


@pytest.mark.parametrize("flags", [[], ["--seal"]], ids=["unsealed", "sealed"])
def test_new_terminal_works_at_both_ends(world, flags):
    assert world.python("""if True:
        import os
        master, slave = os.openpty()
        by_name = os.open(os.ttyname(slave), os.O_RDWR | os.O_NOCTTY)
        os.write(by_name, b"up")
        print(os.read(master, 2).decode())
        os.write(master, b"down\\n")
        print(os.read(slave, 4).decode())""", flags=flags) == "up\ndown\n"
