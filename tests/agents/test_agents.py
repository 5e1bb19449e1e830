"""
Real agents run a command and edit a file, with no request, and their model hears of a denial. They get a stand-in
model, on a network with no way out. scripts/check-agents installs them and runs this; it is not part of the suite.
"""
import contextlib
import json
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from model import FINISHED, Model

from harness import put, wait_for

MODULES = Path(os.environ["AGENT_MODULES"])
PORT = 4100
API = f"http://127.0.0.1:{PORT}"
TASK = "carry on"
COMMAND = "git log --format=%s > log.txt"
OLD, NEW = "hello", "changed"
KEY, LOGIN = "made-up-key-41c9d07", "made-up-login-7be20"


class Agent(NamedTuple):
    program: str  # a pattern below MODULES
    arguments: list
    batch: list  # what goes before the task, for a run without a screen
    env: dict
    steps: list  # The first one runs COMMAND.
    ready: str  # on the screen once it takes input
    answers: dict = {}  # files in home that settle its first-run questions, and that switch its sandbox on
    links: dict = {}  # symlinks in home


def claude(project, file):
    return Agent(
        "@anthropic-ai/claude-code-linux-*/claude",
        ["--allowedTools=Bash,Read,Edit", "--permission-mode=acceptEdits"], ["--print"],
        {"ANTHROPIC_BASE_URL": API, "ANTHROPIC_API_KEY": KEY},
        [("Bash", {"command": COMMAND}), ("Read", {"file_path": file}),
         ("Edit", {"file_path": file, "old_string": OLD, "new_string": NEW})],
        "accept edits",
        {".claude.json": json.dumps({"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY]},
                                     "projects": {project: {"hasTrustDialogAccepted": True}}}),
         "dotfiles/claude.json": json.dumps({"sandbox": {"enabled": True}}), "code/CLAUDE.md": "Be brief.\n"},
        {".claude/settings.json": "dotfiles/claude.json"})


def codex(project, file):
    patch = "\n".join(["*** Begin Patch", f"*** Update File: {file}", "@@", f"-{OLD}", f"+{NEW}", "*** End Patch"])
    return Agent(
        ".bin/codex",
        ["--model=stand-in", "--config=model_provider=local",
         f"--config=model_providers.local={{name='local', base_url='{API}', env_key='OPENAI_API_KEY'}}"], ["exec"],
        {"OPENAI_API_KEY": KEY},
        [("exec_command", {"cmd": COMMAND}), ("exec_command", {"cmd": f"apply_patch '{patch}'"})],
        "stand-in default",
        {".codex/config.toml": f"projects.'{project}'.trust_level = 'trusted'\n"})


def gemini(_, file):
    return Agent(
        ".bin/gemini", ["--yolo", "--model=gemini-2.5-flash"], ["--prompt"],
        {"GOOGLE_GEMINI_BASE_URL": API, "GEMINI_API_KEY": KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        [("run_shell_command", {"command": COMMAND}),
         ("replace", {"file_path": file, "instruction": "change it", "old_string": OLD, "new_string": NEW})],
        "Type your message",
        {".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}},
                                              "tools": {"sandbox": "docker"}})})


def opencode(_, file):
    return Agent(
        "opencode-linux-*/bin/opencode", ["--model=anthropic/claude-sonnet-4-5"], ["run"],
        {"ANTHROPIC_BASE_URL": API, "ANTHROPIC_API_KEY": KEY},
        [("bash", {"command": COMMAND, "description": "log"}), ("read", {"filePath": file}),
         ("edit", {"filePath": file, "oldString": OLD, "newString": NEW})],
        "Ask anything")


def copilot(project, file):
    return Agent(
        ".bin/copilot", ["--allow-all-tools", "--model=claude-sonnet-4.5"], ["--prompt"],
        {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_BASE_URL": API, "COPILOT_PROVIDER_API_KEY": KEY,
         "SSL_CERT_FILE": str(min(Path("/usr/share/ca-certificates/mozilla").iterdir()))},
        [("bash", {"command": COMMAND, "description": "log"}),
         ("edit", {"path": file, "old_str": OLD, "new_str": NEW})],
        "commands",
        {".copilot/config.json": json.dumps({"trustedFolders": [project]})})


def in_batch(world, agent, command, meanwhile):
    assert FINISHED in world.spawn(*command, *agent.batch, TASK, env=agent.env, watch=meanwhile).finish().out


def on_screen(world, agent, command, meanwhile):
    socket = world.scratch_name(f"/tmp/tmux-{os.getuid()}")
    socket.parent.mkdir(0o700, exist_ok=True)
    server = world.spawn("tmux", "-D", "-f", os.devnull, "-S", socket, env=agent.env)
    wait_for(socket.exists, "tmux")

    def tmux(*arguments):
        with contextlib.closing(world.spawn("tmux", "-S", socket, *arguments, watch=None)) as client:
            return client.finish(None).out

    def press_until(text, *keys):
        """An agent drops keys while it is busy."""
        def is_shown():
            if keys:
                tmux("send-keys", *keys)
            time.sleep(0.4)
            meanwhile()
            print(screen := tmux("capture-pane", "-p").rstrip())
            return re.search(text, screen)
        wait_for(is_shown, repr(text))

    outlast = """trap : INT; "$@"; trap '' INT; echo has ended; exec cat"""  # One Ctrl-C too many may come.
    tmux("new-session", "-d", "-x", 120, "-y", 50, "sh", "-c", outlast, "sh", *command)
    press_until(agent.ready)
    press_until(TASK, TASK)
    press_until(FINISHED, "Enter")
    time.sleep(3)  # for the work that it does in the background
    press_until("has ended", "C-c")
    server.close()


def install(world, network, describe, *flags):
    """Returns the agent, and the command that starts it confined."""
    agent = describe(str(world.project), str(world.project / "hello.txt"))
    (world.bin / describe.__name__).symlink_to(min(MODULES.glob(agent.program)))
    for name, text in agent.answers.items():
        put(world.home / name, text)
    for name, target in agent.links.items():
        (world.home / name).parent.mkdir(exist_ok=True)
        (world.home / name).symlink_to(world.home / target)
    for name in ".npmrc", ".netrc", ".ssh/config", ".aws/credentials", ".config/gh/hosts.yml":
        put(world.home / name, "# private\n")
    (network.run / f"user/{os.getuid()}").mkdir(0o700, parents=True)
    world.env["XDG_RUNTIME_DIR"] = f"/run/user/{os.getuid()}"
    world.host("git add .; git commit -qm first")
    return agent, [world.program, "run", *flags, "--net", f"127.0.0.1:{PORT}", "--read", MODULES.parent, "--",
                   describe.__name__, *agent.arguments]


@pytest.mark.parametrize("drive", [in_batch, on_screen])
@pytest.mark.parametrize("describe", [claude, codex, gemini, opencode, copilot])
def test_with_a_fresh_home_and_then_a_used_one(world, network, describe, drive):
    file, log = world.project / "hello.txt", world.project / "log.txt"
    agent, command = install(world, network, describe, "--no-ask")

    with contextlib.closing(Model(network.bound(("127.0.0.1", PORT)))) as model:
        model.steps = agent.steps
        for _ in range(2):
            file.write_text(OLD + "\n")
            log.unlink(missing_ok=True)
            drive(world, agent, command, world.assert_nothing_asked)
            assert (log.read_text(), file.read_text()) == ("first\n", NEW + "\n")

    assert world.unasked() == set()


def shell_step(agent, script):
    tool, arguments = agent.steps[0]
    return tool, {name: script if value == COMMAND else value for name, value in arguments.items()}


@pytest.mark.parametrize("drive", [in_batch, on_screen])
@pytest.mark.parametrize("describe, login", [
    (claude, ".claude/.credentials.json"), (codex, ".codex/auth.json"), (gemini, ".gemini/oauth_creds.json"),
    (opencode, ".local/share/opencode/auth.json"),
])
def test_model_hears_of_a_denial_and_its_commands_get_no_login(world, network, describe, login, drive):
    agent, command = install(world, network, describe, "--prompt", "desktop", "--timeout", 60)
    login = put(world.home / login, json.dumps({"other": {"type": "api", "key": LOGIN}}), 0o600)
    fetch = """curl -sS "http://files.example.com/it's" | head -1"""
    pry = f"grep . {login}; env | grep -e API_KEY -e ^HOME="
    note = "the data is vendored"
    asked = []

    def deny_with_note():
        for request in world.pending():
            asked.append((request["target"], request["subject"], request["command"]))
            world.askfirst("deny", request["id"], "--note", note)

    world.may_ask = True
    with contextlib.closing(Model(network.bound(("127.0.0.1", PORT)))) as model:
        model.steps = [shell_step(agent, script) for script in (fetch, pry)]
        drive(world, agent, command, deny_with_note)

    assert asked == [("files.example.com", "command", fetch)]
    assert "denied by the user" not in model.heard[0]
    assert "connect to files.example.com" in model.heard[1] and "denied by the user" in model.heard[1]
    assert note in model.heard[1]
    assert f"{login}: Permission denied" in model.heard[2] and f"HOME={world.home}" in model.heard[2]
    assert LOGIN not in model.heard[2] and KEY not in model.heard[2]
