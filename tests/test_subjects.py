"""The agent and its commands: who is which, and what a command cannot reach."""
import os
import shutil

import pytest

from harness import put
from harness.network import HOST

pytestmark = pytest.mark.kernel

KEY = "made-up-Zq81xTk40PwLm7Rd"
LOGIN = "a made-up login\n"
RULES = """
[allow]
write = ~/.tester
exec = ~/.local/bin
[private]
write = ~/.tester/login.json
write = ~/.tester/history
env = AGENT_KEY
"""
WAYS = ["fork", "double-fork", "vfork", "spawn", "spawn-in-thread", "thread"]
EVERYTHING = "file key environ cmdline mem fd vm getfd limit kill tgkill sigqueue status".split()
NOTHING = ["status"]  # what ps shows of any process


def configure(world, more="", commands="true"):
    put(world.config / "tester.ini", f"[profile]\ncommands = {commands}\n{RULES}{more}")


@pytest.fixture
def login(world):
    configure(world)
    world.env["AGENT_KEY"] = KEY
    put(world.home / ".tester/history/today", "a conversation\n")
    return put(world.home / ".tester/login.json", LOGIN)


@pytest.fixture(params=[None, "4", "2"], ids=["this-kernel", "abi-4", "abi-2"])
def each_abi(request, world):
    if request.param:
        world.env["ASKFIRST_LANDLOCK_ABI"] = request.param


def as_command(world, script, **options):
    return world.run("starter", "fork", "sh", "-c", script, **options)


@pytest.mark.parametrize("way", WAYS)
def test_a_command_reaches_nothing_of_the_agents(world, login, each_abi, way):
    script = put(world.project / "script", '#!/bin/sh\nreach "$@"\n', 0o755)
    bare = put(world.project / "bare", 'reach "$@"\n', 0o755)
    for starter, program in ("starter", "reach"), ("starter-static", "reach-static"), ("starter", script):
        assert world.run(starter, way, program, login).out.split() == NOTHING
    assert world.run("starter", way, bare, login).out.split() == NOTHING

    configure(world, commands="false")
    assert world.run("starter", way, "reach", login).out.split() == EVERYTHING


@pytest.mark.parametrize("way", ["descriptor", "memfd"])
def test_nor_does_one_that_is_started_without_a_path(world, login, each_abi, way):
    assert world.run("starter", way, world.bin / "reach", login).out.split() == NOTHING


@pytest.mark.parametrize("suffix", ["", "-static"])
def test_nor_does_one_beyond_the_floor(world, login, suffix):
    program = shutil.copy(world.bin / f"reach{suffix}", world.documents)
    world.grant("exec", program, "--for", "1h")
    assert world.run("starter", "spawn", program, login).out.split() == NOTHING


def test_the_first_process_is_the_agent_through_its_execs(world, login):
    script = 'exec env python3 -c "import os, sys; print(os.environ[\'AGENT_KEY\'], open(sys.argv[1]).read())" "$0"'
    assert world.run("sh", "-c", script, login).out.split(maxsplit=1) == [KEY, LOGIN + "\n"]


AGENT = """#!{interpreter}
import os, subprocess, sys
if sys.argv[1] == "look":
    try:
        print("agent" if open(os.path.expanduser("~/.tester/login.json")) and os.environ["AGENT_KEY"] else "")
    except PermissionError:
        print("command" if "AGENT_KEY" not in os.environ else "")
else:
    subprocess.run([word.replace("PYTHON", sys.executable) for word in sys.argv[2:]], check=True)
"""


def install(path, interpreter="/usr/bin/env python3"):
    return put(path, AGENT.format(interpreter=interpreter), 0o755)


@pytest.mark.parametrize("interpreter", ["/usr/bin/env python3", "/usr/bin/python3"])
def test_the_agent_may_start_itself_again_and_a_command_gains_nothing_by_that(world, login, interpreter):
    agent = install(world.bin / "agent", interpreter)
    other = install(world.bin / "other", interpreter)

    def role(*command):
        return world.run(agent, "start", *command, "look").out.strip()

    assert role(agent) == role("PYTHON", agent) == role(agent, "start", agent) == "agent"
    assert role(other) == role("PYTHON", other) == role(other, "start", agent) == "command"
    assert role("sh", "-c", '"$@"', "sh", agent) == role("env", agent) == "command"
    assert role("PYTHON", "-c", agent.read_text()) == "command"


def test_the_agents_program_is_a_command_when_it_is_told_to_interpret_or_to_serve(world, login):
    agent = install(world.bin / "agent", "/usr/bin/python3")
    assert world.run(agent, "start", agent, "look").out == "agent\n"
    assert world.run(agent, "start", agent, "look", env={"BUN_BE_BUN": "1"}).out == "command\n"

    configure(world, "[server own]\ncommand = agent look\n")
    assert world.run(agent, "start", agent, "look").out == "command\n"
    assert world.run(agent, "start", agent, "look", "again").out == "agent\n"


@pytest.mark.parametrize("suffix", ["", "-static"])
@pytest.mark.parametrize("is_in_floor", [True, False])
def test_a_profile_may_name_more_of_the_installation(world, login, suffix, is_in_floor):
    folder = world.bin if is_in_floor else world.home / ".tester/bin"
    folder.mkdir(exist_ok=True)
    agent = shutil.copy(world.bin / f"probe{suffix}", folder / "agent")
    configure(world, f"exec = {agent}\n" if not is_in_floor else f"[profile]\ninstallation = {agent}\n")
    ask = f"cat s{os.fsencode(login).hex()}\n"

    run = world.start("starter", "spawn", agent)
    run.send(ask)
    run.expect(LOGIN.encode().hex())


def test_proc_self_exe_is_the_agents_own_program(world, login):
    """reach can get at a starter only if both are parts of one command."""
    assert world.run("starter", "fork", "/proc/self/exe", "fork", "reach").out.split() == NOTHING
    assert "kill" in world.run("starter", "fork", "env", "starter", "fork", "reach").out


def test_the_agents_package_and_its_binaries_are_its_installation(world, login):
    modules = world.home / "lib/node_modules"
    agent = install(modules / "@maker/agent/bin/agent")
    roles = {"@maker/agent/lib/worker": "agent", "@maker/agent-linux-x64/agent": "agent",
             "@maker/agent-plugin/run": "command", "agent-linux-x64/agent": "command"}
    for name, role in roles.items():
        program = install(modules / name)
        assert world.run(agent, "start", program, "look", flags=["--read", modules]).out.strip() == role


def test_a_symlink_that_a_command_could_replace_does_not_lead_to_the_agent(world, login):
    agent = install(world.bin / "agent")
    for folder, role in (world.project, "command"), (world.bin, "agent"):
        (folder / "link").symlink_to(agent)
        assert world.run(agent, "start", folder / "link", "look").out.strip() == role


def test_an_agent_that_npx_starts_is_the_first_process_from_then_on(world, login):
    put(world.bin / "npx", '#!/bin/sh\nshift\nsh -c \'tester "$@"; true\' sh "$@"\n', 0o755)
    install(world.bin / "tester")
    other = install(world.bin / "other")

    started = world.run("npx", "@maker/tester", "look")
    assert started.out == "agent\n" and "until npx has started the program tester" in started.err
    assert world.run("npx", "@maker/tester", "start", other, "look").out == "command\n"
    assert world.run("npx", "other", "look").out == "command\n"


def test_no_grant_or_flag_opens_a_private_file(world, login):
    world.grant("write", login)
    world.grant("mask", login)
    attempts = ["cat login.json", "env -u LD_PRELOAD cat login.json", "ln -s login.json y; cat y", "ln login.json x",
                "rm login.json", "mv login.json x", "chmod 0 login.json", "touch login.json.tmp",
                "echo x | tee -a login.json > /dev/null", "echo x > x; mv x login.json",
                "ls history", "cat history/today", "mv history z", "mv ~/.tester ~/moved"]
    for attempt in attempts:
        result = as_command(world, f"cd ~/.tester; {attempt}", status=1, flags=["--write", world.home, "--read", login])
        assert "Permission denied" in result.err and not result.out, attempt

    assert login.read_text() == LOGIN
    assert as_command(world, "cd ~/.tester; echo shared > notes; cat notes").out == "shared\n"


def test_a_private_file_in_the_project_seals_the_run(world, login, mode):
    configure(world, "read = ./hello.txt\n")
    assert world.probe(mode).cat("hello.txt") == "hello\n"
    program = "reach-static" if mode == "static" else "reach"
    assert world.run("starter", "fork", program, "hello.txt").out.split() == NOTHING


def test_a_profile_may_share_a_part_of_a_private_folder(world, login):
    put(world.home / ".tester/history/shared/notes", "shared\n")
    configure(world, "[allow]\nread = ~/.tester/history/shared\n")
    script = "cd ~/.tester/history; cat shared/notes; ! cat today && ! touch shared/new"
    assert as_command(world, script).out == "shared\n"


def test_a_projects_file_may_not(world, login):
    put(world.project / ".askfirst", "[allow]\nread = ~/.tester/login.json\n")
    world.askfirst("trust")
    assert "Permission denied" in as_command(world, f"cat {login}", status=1).err


def test_a_private_host_asks_for_a_command(world, login, network):
    network.serve_https()
    configure(world, f"net = {HOST}\n")
    assert world.run("curl", "-sS", f"https://{HOST}").out == "ok\n"
    as_command(world, f"curl -sS https://{HOST}", status=1, flags=["--no-ask"])
    assert [kind for kind, _ in world.unasked()] == ["net"]


def test_the_key_is_dropped_under_any_name_and_env_gives_it_to_the_whole_run(world, login):
    script = 'COPY="Bearer $AGENT_KEY" PLAIN=kept env; true'
    assert KEY not in world.sh(script) and "PLAIN=kept" in world.sh(script)
    assert f"AGENT_KEY={KEY}" in world.sh(script, flags=["--env", "AGENT_KEY"])


def test_a_private_file_that_the_agent_left_open_is_not_inherited(world, login):
    script = f"exec 5< {login} 6< hello.txt; sh -c 'cat <&6; cat <&5'; read line <&5; echo $line"
    result = world.run("sh", "-c", script)
    assert result.out == "hello\n" + LOGIN and "Bad file descriptor" in result.err


def test_nor_is_one_that_the_agent_has_removed_since(world, login):
    script = f"import os; old = os.open('{login}', 0); os.dup2(old, 5); os.remove('{login}'); os.system('cat <&5')"
    result = world.run("python3", "-c", script + "; print(os.read(5, 99).decode(), end='.')")
    assert result.out == LOGIN + "." and "Bad file descriptor" in result.err


def test_one_command_may_find_and_end_another_but_not_read_it(world, login, each_abi):
    script = """
        mkfifo started
        setsid sh -c 'echo > started; exec sleep 1234' & read _ < started
        bash -c "until pgrep -xf 'sleep 1234'; do :; done > /dev/null; ! cat /proc/$!/environ && kill $0$!"
        wait $!; echo $?; rm started
    """
    for sign in "", "-- -":
        assert world.run("bash", "-c", script, sign).out == "143\n"


@pytest.mark.parametrize("target", ["0", "-- -$STARTER"])
def test_a_signal_to_the_agents_group_leaves_the_agent_out(world, login, each_abi, target):
    script = f"trap 'echo heard' TERM; kill {target}; true"
    assert world.run("setsid", "starter", "fork", "bash", "-c", script).out == "heard\n"


def test_the_agent_may_read_and_end_its_commands(world, login, each_abi):
    script = """
        mkfifo started
        MARK=seen sh -c 'echo > started; read _ < started' & read _ < started
        mapfile -d '' variables < /proc/$!/environ; echo "${variables[@]}"; kill $!; wait $!; echo status $?
    """
    out = world.run("bash", "-c", script).out
    assert "MARK=seen" in out and out.endswith("status 143\n")


def test_a_command_cannot_change_a_label(world, login):
    for attempt in "ulimit -x 1", "prlimit --locks=1 --pid $$", "prlimit --locks=1 --pid $STARTER":
        assert "not permitted" in world.run("starter", "fork", "bash", "-c", attempt, status=1).err
    world.run("starter", "fork", "bash", "-c", "ulimit -c 0; prlimit --core=0 --pid $$")


def test_a_run_does_not_start_where_it_cannot_be_labelled(world, login):
    command = ["prlimit", "--locks=100", world.program, "run", "--agent", "tester", "true"]
    assert "ulimit -Hx" in world.spawn(*command).finish(125).err

    configure(world, commands="false")
    world.spawn(*command).finish()


def test_a_command_starts_as_it_would_have(world, login):
    script = put(world.project / "script", '#!/bin/sh\necho "$0" "$@"; cat /proc/$$/comm; ls /proc/$$/fd\n', 0o755)
    source = f"""if True:
        import os, subprocess
        for program in "missing", "hello.txt", ".", "hello.txt/x":
            try:
                subprocess.run(["./" + program])
            except OSError as error:
                print(error.errno, flush=True)
        subprocess.run(["./{script.name}", "", "two words"])
        subprocess.run(["name", "-c", "echo $0; /usr/bin/env"], executable="/bin/sh", env={{"A": "b=c", "E": ""}})
    """
    assert world.python(source) == world.spawn("python3", "-c", source).finish().out


def test_many_commands_start_at_once(world, login):
    assert world.run("spawner").out == "800\n"


def test_why_gives_both_verdicts(world, login):
    for kind, target in ("read", login), ("env", "AGENT_KEY"):
        answer = world.why(kind, target)
        assert (answer["verdict"], answer["for_commands"]) == ("allow", "deny")
        assert "its commands" in answer["reason"]
    assert world.why("read", world.project)["for_commands"] == "allow"


def test_private_without_commands_is_plain_and_says_so(world, login):
    put(world.config / "tester.ini", RULES)
    result = as_command(world, f"cat {login}; echo $AGENT_KEY")
    assert result.out == f"{LOGIN}{KEY}\n" and "commands = true" in result.err


SHIPPED = {
    "claude": (".claude/.credentials.json .claude.json .claude/projects/a/b.jsonl", "ANTHROPIC_API_KEY",
               ".claude/shell-snapshots/a.sh .claude/skills/a/run .claude/plugins/a/hook"),
    "codex": (".codex/auth.json .codex/sessions/a.jsonl .codex/state_5.sqlite", "OPENAI_API_KEY",
              ".codex/shell_snapshots/a.sh .codex/skills/a/run"),
    "gemini": (".gemini/oauth_creds.json .gemini/tmp/a/chats/b.json", "GEMINI_API_KEY", ".gemini/tmp/bin/rg"),
    "opencode": (".local/share/opencode/auth.json .local/share/opencode/opencode.db", "ANTHROPIC_API_KEY",
                 ".local/share/opencode/snapshot/a/HEAD"),
    "copilot": (".copilot/config.json .copilot/session-state/a", "COPILOT_GITHUB_TOKEN", ".copilot/skills/a/run"),
    "aider": (".aider/oauth-keys.env .aider.conf.yml", "OPENAI_API_KEY", ".aider/caches/a"),
    "goose": (".config/goose/secrets.yaml .local/share/goose/sessions/a", "OPENAI_API_KEY", ".cache/goose/a"),
}


@pytest.mark.parametrize("agent", SHIPPED)
def test_a_shipped_agent_keeps_its_login_key_and_history(world, agent):
    private, variable, shared = SHIPPED[agent]
    for name in f"{private} {shared}".split():
        put(world.home / name, name + "\n")
    look = f'cd; for file in {private} {shared}; do read line < $file && echo $line; done; echo ${variable}'
    options = {"agent": agent, "env": {variable: KEY}}

    assert world.run("bash", "-c", look, **options).out.split() == f"{private} {shared} {KEY}".split()
    assert world.run("starter", "fork", "bash", "-c", look, **options).out.split() == shared.split()


@pytest.mark.parametrize("agent, variable, name", [
    ("claude", "CLAUDE_CONFIG_DIR", ".credentials.json"), ("claude", "CLAUDE_CONFIG_DIR", ".claude.json"),
    ("codex", "CODEX_HOME", "auth.json"), ("gemini", "GEMINI_CLI_HOME", ".gemini/oauth_creds.json"),
    ("opencode", "XDG_DATA_HOME", "opencode/auth.json"),
])
def test_a_login_stays_private_in_a_moved_folder(world, agent, variable, name):
    moved = world.home / "moved"
    look = f"read line < {put(moved / name, LOGIN)} && echo $line; cat {put(moved / 'other', 'shared')}"
    options = {"agent": agent, "env": {variable: str(moved)}, "flags": ["--write", moved]}

    assert world.run("bash", "-c", look, **options).out == LOGIN + "shared"
    assert world.run("starter", "fork", "bash", "-c", look, **options).out == "shared"


def test_commands_cannot_change_the_code_that_opencode_loads(world):
    names = [".config/opencode/opencode.json", ".config/opencode/node_modules/a/index.js",
             ".cache/opencode/packages/a/index.js"]
    for name in names:
        put(world.home / name, "original\n")
    change = f"cd; for file in {' '.join(names)}; do echo more >> $file && echo $file; done; cat {names[-1]}"

    assert world.run("starter", "fork", "bash", "-c", change, agent="opencode").out == "original\n"
    assert world.run("bash", "-c", change, agent="opencode").out.split() == [*names, "original", "more"]


def test_only_a_kernel_with_scopes_keeps_the_terminal_from_signalling_for_a_command(world, login, each_abi):
    """doctor and docs/kernels.md name this gap."""
    command = ("import fcntl, os, signal; signal.signal(signal.SIGIO, signal.SIG_IGN); "
               "fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC); input('type: ')")
    agent = f"""if True:
        import signal, subprocess
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
        subprocess.run(["python3", "-c", {command!r}])
        print("signals:", len(signal.sigpending()))
    """
    run = world.terminal("python3", "-c", agent)
    run.expect("type: ")
    run.send("\n")

    doctor = world.askfirst("doctor", status=None).out
    assert run.expect(r"signals: (\d)")[1] == ("1" if "O_ASYNC" in doctor else "0")
