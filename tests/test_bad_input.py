"""Bad input gets one line that names the cause, and the documented status. Nothing runs."""
import pytest

from harness import put

MARK = ["--", "touch", "ran"]


def assert_one_line(result, cause):
    assert result.out == ""
    [line] = result.err.splitlines()
    assert line.startswith("askfirst")
    assert cause in line


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 125, "COMMAND"),
    (["--", "no-such-command"], 127, "no-such-command"),
    (["--", "./missing"], 127, "missing"),
    (["--", "./hello.txt"], 126, "hello.txt"),
    (["--", "./.git"], 126, ".git"),
    (["--frobnicate", *MARK], 125, "--frobnicate"),
    (["--agent"], 125, "--agent"),
    (["--agent", "a/b", *MARK], 125, "a/b"),
    (["--timeout", "soon", *MARK], 125, "soon"),
    (["--timeout", "-1", *MARK], 125, "-1"),
    (["--keep-fd", "99", *MARK], 125, "99"),
    (["--read", "/no/such/path", *MARK], 125, "/no/such/path"),
    (["--write", "/no/such/path", *MARK], 125, "/no/such/path"),
    (["--project", "/no/such/path", *MARK], 125, "/no/such/path"),
    (["--project", "~", *MARK], 125, "home"),
    (["--project", "/", *MARK], 125, "home"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_run(world, arguments, status, cause):
    assert_one_line(world.askfirst("run", *arguments, status=status), cause)
    assert not (world.project / "ran").exists()


def test_the_same_command_runs_with_good_input(world):
    assert world.askfirst("run", *MARK) == (0, "", "")
    assert (world.project / "ran").exists()


@pytest.mark.parametrize("arguments, status, cause", [
    (["frobnicate"], 2, "frobnicate"),
    (["pending", "--frobnicate"], 2, "--frobnicate"),
    (["allow"], 2, "ID"),
    (["allow", "1", "--scope", "forever"], 2, "forever"),
    (["allow", "no-such-id"], 1, "no-such-id"),
    (["deny", "no-such-id"], 1, "no-such-id"),
    (["revoke", "987"], 1, "987"),
    (["stop", "no-such-id"], 1, "no-such-id"),
    (["grant", "tester", "read"], 2, "TARGET"),
    (["grant", "tester", "peek", "/usr"], 2, "peek"),
    (["grant", "tester", "read", "/usr", "--for", "ages"], 2, "ages"),
    (["grant", "tester", "read", "/no/such/path"], 1, "/no/such/path"),
    (["grant", "tester", "read", "/usr", "--project", "~"], 1, "home"),
    (["why", "tester", "peek", "/usr"], 2, "peek"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_other_commands(world, arguments, status, cause):
    assert_one_line(world.askfirst(*arguments, status=status), cause)
    assert world.listing("grants") == []


def test_no_subcommand(world):
    result = world.askfirst(status=2)
    assert result.out == ""
    assert "askfirst" in result.err


@pytest.mark.parametrize("abi", ["0", "1"])
def test_kernel_without_enough_landlock(world, abi):
    assert_one_line(world.askfirst("run", *MARK, env={"ASKFIRST_LANDLOCK_ABI": abi}, status=125), "Landlock")
    assert not (world.project / "ran").exists()


def test_state_folder_that_cannot_be_made(world):
    blocked = put(world.root / "a-file")
    assert_one_line(world.askfirst("run", *MARK, env={"XDG_STATE_HOME": str(blocked)}, status=125), "a-file")
    assert not (world.project / "ran").exists()


def test_run_inside_a_run(world):
    result = world.run(world.program, "run", *MARK, flags=["--read", world.prefix], status=125)
    assert any(line.startswith("askfirst:") for line in result.err.splitlines())
    assert not (world.project / "ran").exists()
