"""askfirst wrap and unwrap, with real shells."""
import os
import shutil

import pytest

from harness.process import Terminal
from harness.world import put, snapshot

SHELLS = ["bash", "zsh", "fish"]
RC = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}

# Only claude's profile adds --settings, and sets that variable.
AGENT = """#!/bin/sh
[ "$1" != --settings ] || shift 2
[ "$1" != exec ] || { shift; exec "$@"; }
echo "agent: run=${ASKFIRST_RUN:+yes} profile=${DISABLE_AUTOUPDATER:+yes} $(printf '[%s]' "$@")"
"""
CONFINED = "agent: run=yes profile=yes "
UNCONFINED = "agent: run= profile= "


@pytest.fixture
def claude(world):
    put(world.home / ".zshenv", "skip_global_compinit=1\n")
    # Without this folder, fish starts a long job that reads every manual page.
    (world.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    return put(world.bin / "claude", AGENT, 0o755)


def wrap(world, *agents, **options):
    return world.askfirst("wrap", *(agents or ["claude"]), **options).out.strip()


def typed(world, shell, line, *flags, **options):
    """What the agent prints when that line is typed at the shell's prompt."""
    terminal = world.spawn(shell, *flags, kind=Terminal, **options)
    terminal.send(line + "\n")
    said = terminal.expect(r"(agent: run=.*?)\r*\n")[1]
    terminal.close()
    return said


def first_on_path(shell, folder):
    return f"set -gx PATH {folder} $PATH\n" if shell == "fish" else f"export PATH={folder}:$PATH\n"


def dotfiles(world):
    return {name: facts for name, facts in snapshot(world.home).items() if not name.startswith(".local/bin")}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("flags", [[], ["-l"]], ids=["plain", "login"])
def test_typing_the_name_starts_it_confined(world, claude, shell, flags):
    put(world.home / ".profile", "PATH=$HOME/.local/bin:$PATH\n")
    put(world.home / RC[shell], first_on_path(shell, world.bin))
    assert typed(world, shell, "claude a", *flags) == UNCONFINED + "[a]"

    wrap(world)
    assert typed(world, shell, "claude 'a b' '' --help", *flags) == CONFINED + "[a b][][--help]"

    world.askfirst("unwrap", "claude")
    assert typed(world, shell, "claude a", *flags) == UNCONFINED + "[a]"


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("line", ["claude", "env claude", "PATH={bin}:/usr/bin claude"])
def test_lines_that_an_installer_adds_later_do_not_get_around_it(world, claude, shell, line):
    wrap(world)
    with open(world.home / RC[shell], "a") as rc:
        rc.write(first_on_path(shell, world.bin) + f"alias claude={claude}\n")
    assert typed(world, shell, line.format(bin=world.bin)) == CONFINED + "[]"


@pytest.mark.parametrize("shell", SHELLS)
def test_an_alias_that_adds_options_keeps_working(world, claude, shell):
    put(world.home / RC[shell], "alias claude='claude --fast'\n")
    wrap(world)
    assert typed(world, shell, "claude x") == CONFINED + "[--fast][x]"


@pytest.mark.parametrize("shell", SHELLS)
def test_an_alias_for_another_name_does_not_get_around_it(world, claude, shell):
    shutil.copy(claude, world.bin / "claude-code")
    put(world.home / RC[shell], "alias claude='env claude-code'\n")
    wrap(world)
    assert typed(world, shell, "claude x") == CONFINED + "[x]"


@pytest.mark.parametrize("shell", SHELLS)
def test_another_home_for_one_command(world, claude, shell):
    wrap(world)
    line = f"HOME={world.documents} PATH={world.bin}:/usr/bin claude"
    assert typed(world, shell, line).startswith("agent: run=yes ")


@pytest.mark.parametrize("shell", SHELLS)
def test_a_home_with_spaces_and_quotes(world, claude, shell):
    home = world.root / "it's \"my\" $home"
    shutil.copytree(world.home, home, symlinks=True)
    env = {"HOME": str(home), "PATH": f"{home}/.local/bin:/usr/bin:/bin"}
    wrap(world, env=env)
    for line in "claude", "env claude":
        assert typed(world, shell, line, env=env) == CONFINED + "[]"


def test_an_editor_starts_an_agent_under_nvm_without_its_path(world):
    nvm = world.home / ".nvm/versions/node/v22.0.0"
    put(nvm / "lib/cli.js", AGENT.replace("/bin/sh", "/usr/bin/env nvm-node"), 0o755)
    (nvm / "bin").mkdir()
    (nvm / "bin/claude").symlink_to("../lib/cli.js")
    shutil.copy("/bin/sh", nvm / "bin/nvm-node")

    wrapper = wrap(world, env={"PATH": f"{nvm}/bin:{world.env['PATH']}"})
    assert world.spawn(wrapper, "x", env={"PATH": "/usr/bin:/bin"}).finish()[1:] == (CONFINED + "[x]\n", "")

    shutil.rmtree(nvm)
    assert "askfirst unwrap claude" in world.spawn(wrapper).finish(127).err


@pytest.mark.parametrize("exported", [True, False])
def test_zdotdir(world, claude, exported):
    folder = put(world.home / ".config/zsh/.zshrc", "# mine\n").parent
    env = {"ZDOTDIR": str(folder)} if exported else {}
    if not exported:
        put(world.home / ".zshenv", f"echo noise\nZDOTDIR={folder}\n")
    wrap(world, env=env)
    assert typed(world, "zsh", "claude", env=env) == CONFINED + "[]"
    assert not (world.home / ".zshrc").exists()


@pytest.mark.parametrize("text", [None, b"", b"a=1\n", b"a=1", b"a=1\r\n\r\n", b"\xef\xbb\xbf# caf\xe9\0\n"])
def test_unwrap_leaves_no_trace(world, text):
    put(world.bin / "claude", AGENT, 0o755)
    put(world.bin / "cursor-agent", AGENT, 0o755)
    if text is not None:
        put(world.home / "dotfiles/zshrc", mode=0o600).write_bytes(text)
        (world.home / ".zshrc").symlink_to("dotfiles/zshrc")
        put(world.home / ".bashrc", mode=0o640).write_bytes(text)
        os.link(world.home / ".bashrc", world.home / "dotfiles/bashrc")
        (world.home / ".profile").symlink_to("dotfiles/missing")
    before = dotfiles(world)

    wrap(world, "claude", "cursor-agent")
    once = dotfiles(world)
    wrap(world)
    assert dotfiles(world) == once != before
    assert [each["agent"] for each in world.listing("wrap")] == ["claude", "cursor-agent"]

    world.askfirst("unwrap", "claude")
    assert [each["agent"] for each in world.listing("wrap")] == ["cursor-agent"]
    assert b"askfirst" in (world.home / ".zshrc").read_bytes()
    world.askfirst("unwrap", "cursor-agent")
    assert dotfiles(world) == before


def test_unwrap_keeps_what_the_user_added_since(world, claude):
    real = put(world.home / "dotfiles/bashrc", "a=1", 0o640)
    (world.home / ".bashrc").symlink_to(real)
    wrap(world)
    for name in ".bashrc", ".zshrc":
        with open(world.home / name, "a") as rc:
            rc.write("b=2\n")

    world.askfirst("unwrap", "claude")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("a=1\nb=2\n", 0o640)
    assert (world.home / ".bashrc").is_symlink()
    assert (world.home / ".zshrc").read_text() == "b=2\n"


def test_unwrap_keeps_a_hard_link_and_changed_line_breaks(world, claude):
    linked = put(world.home / "dotfiles/bashrc", "a=1\n")
    os.link(linked, world.home / ".bashrc")
    converted = put(world.home / ".zshrc", "a=1")
    wrap(world)
    linked.write_text(linked.read_text() + "b=2\n")
    converted.write_bytes(converted.read_bytes().replace(b"\n", b"\r\n"))

    world.askfirst("unwrap", "claude")
    assert (linked.read_text(), converted.read_bytes()) == ("a=1\nb=2\n", b"a=1\r\n")
    assert linked.samefile(world.home / ".bashrc")


def test_a_read_only_start_up_file_is_left_alone_and_the_line_is_given(world, claude):
    rc = put(world.home / ".bashrc", "a=1\n", 0o444)
    [complaint] = world.askfirst("wrap", "claude", status=1).err.splitlines()
    assert str(rc) in complaint and rc.read_text() == "a=1\n"
    assert typed(world, "zsh", "claude") == CONFINED + "[]"

    rc.unlink()
    put(rc, complaint.partition("this line: ")[2] + "\n", 0o444)
    assert typed(world, "bash", "claude") == CONFINED + "[]"
    wrap(world)


@pytest.mark.parametrize("name", ["nosuchagent", "sh", "askfirst", "a b", "..", "/etc/passwd"])
def test_what_cannot_be_wrapped_changes_nothing(world, claude, name):
    before = dotfiles(world)
    assert len(world.askfirst("wrap", "claude", name, status=1).err.splitlines()) == 1
    assert "not wrapped" in world.askfirst("unwrap", name, status=1).err
    assert dotfiles(world) == before


@pytest.mark.kernel
def test_runs_never_nest(world, claude):
    wrapper = wrap(world)
    env = {"PATH": f"{os.path.dirname(wrapper)}:{world.env['PATH']}"}
    (world.home / "link").symlink_to(wrapper)

    for start in ["claude"], [wrapper], [world.home / "link"]:
        assert world.run(*start, agent=None, env=env).out == CONFINED + "[]\n"
    for inner in ["claude"], [wrapper], ["askfirst", "run", "claude"], ["bash", "-ic", "claude"]:
        assert world.spawn(wrapper, "exec", *inner, env=env).finish().out == CONFINED + "[]\n"


def test_options_are_not_ignored_inside_a_run(world, claude):
    wrap(world)
    assert not world.run("askfirst", "run", "--profile", "read-only", "claude", status=125).out


def test_a_leftover_variable_does_not_pass_for_a_run(world, claude):
    wrapper = wrap(world)
    assert world.spawn(wrapper, env={"ASKFIRST_RUN": "12345678"}).finish().out == CONFINED + "[]\n"


@pytest.mark.parametrize("shell", SHELLS)
def test_a_leftover_variable_does_not_keep_the_wrappers_off_path(world, claude, shell):
    wrap(world)
    assert typed(world, shell, "env claude", env={"ASKFIRST_RUN": "12345678"}) == CONFINED + "[]"


@pytest.mark.kernel
def test_a_filter_that_feigns_success_does_not_pass_for_a_run(world, claude):
    container = """if True:
        import ctypes, os, struct, sys
        LOAD, JUMP_IF_EQUAL, RETURN, ERRNO, ALLOW = 0x20, 0x15, 0x06, 0x50000, 0x7fff0000
        FIRST_ARGUMENT, INSIDE_PRCTL = 16, 0x61736b69
        steps = [(LOAD, 0, 0, FIRST_ARGUMENT), (JUMP_IF_EQUAL, 0, 1, INSIDE_PRCTL), (RETURN, 0, 0, ERRNO),
                 (RETURN, 0, 0, ALLOW)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        prctl = ctypes.CDLL(None).prctl
        assert prctl(38, 1, 0, 0, 0) == 0  # PR_SET_NO_NEW_PRIVS
        assert prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0  # PR_SET_SECCOMP
        assert prctl(INSIDE_PRCTL, 0, 0, 0, 0) == 0
        os.execv(sys.argv[1], sys.argv[1:])
        """
    assert world.spawn("python3", "-c", container, wrap(world)).finish().out == CONFINED + "[]\n"


def test_a_wrapper_script_of_the_users_own(world, claude):
    own = put(world.home / "bin/claude", '#!/bin/sh\nexec askfirst run -- claude "$@"\n', 0o755)
    env = {"PATH": f"{own.parent}:{world.env['PATH']}"}
    assert world.host("claude x", env=env) == CONFINED + "[x]\n"
    assert world.host("claude exec claude y", env=env) == CONFINED + "[y]\n"


def test_no_run_can_change_a_wrapper(world, claude):
    wrapper = wrap(world)
    folder = world.home / ".local/share/askfirst"
    before = snapshot(folder)
    world.grant("write", world.home)
    world.grant("write", wrapper)

    world.sh("echo fine > ~/.local/share/other")
    for attempt in [f"echo >> {wrapper}", f"rm {wrapper}", f"chmod -x {wrapper}", f"touch {wrapper}2",
                    f"echo >> {folder}/wrap/init.sh", f"echo /tmp > {folder}/wrap/found/claude",
                    f"ln {wrapper} link && echo >> link", f"mv {folder} {folder}.old", "askfirst unwrap claude"]:
        assert world.run("sh", "-c", attempt, status=None).status != 0, attempt
    assert snapshot(folder) == before


def test_an_agents_name_as_the_command_gives_a_hint(world):
    hint = world.askfirst("claude", "-p", "x", status=2).err
    assert "askfirst run -- claude" in hint and "askfirst wrap claude" in hint
    assert "wrap" not in world.askfirst("nosuchthing", status=2).err


@pytest.mark.parametrize("command", ["run", "wrap", "grant"])
def test_help_of_a_command(world, command):
    assert world.askfirst("help", command).out == world.askfirst(command, "--help").out


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_shell_that_is_not_interactive_needs_the_wrappers_path(world, claude, shell):
    """sshd starts a command this way, in home."""
    wrap(world)
    assert world.spawn(shell, "-c", "claude").finish().out.startswith(UNCONFINED)

    by_path = world.spawn(shell, "-c", ".local/share/askfirst/wrap/bin/claude", cwd=world.home)
    assert by_path.finish().out.startswith(CONFINED)
