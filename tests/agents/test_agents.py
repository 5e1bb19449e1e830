"""
Real agents run a command and edit a file, with no request. They get a stand-in model, on a network with no way out.
scripts/check-agents installs them and runs this; it is not part of the suite.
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


class Agent(NamedTuple):
    program: str  # a pattern below MODULES
    arguments: list
    batch: list  # what goes before the task, for a run without a screen
    env: dict
    steps: list
    ready: str  # on the screen once it takes input
    answers: dict = {}  # files in home that settle its first-run questions, and that switch its sandbox on
    links: dict = {}  # symlinks in home


def claude(project, file):
    return Agent(
        "@anthropic-ai/claude-code-linux-*/claude",
        ["--allowedTools=Bash,Read,Edit", "--permission-mode=acceptEdits"], ["--print"],
        {"ANTHROPIC_BASE_URL": API, "ANTHROPIC_API_KEY": "none"},
        [("Bash", {"command": COMMAND}), ("Read", {"file_path": file}),
         ("Edit", {"file_path": file, "old_string": OLD, "new_string": NEW})],
        "accept edits",
        {".claude.json": json.dumps({"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["none"]},
                                     "projects": {project: {"hasTrustDialogAccepted": True}}}),
         "dotfiles/claude.json": json.dumps({"sandbox": {"enabled": True}}), "code/CLAUDE.md": "Be brief.\n"},
        {".claude/settings.json": "dotfiles/claude.json"})


def codex(project, file):
    patch = "\n".join(["*** Begin Patch", f"*** Update File: {file}", "@@", f"-{OLD}", f"+{NEW}", "*** End Patch"])
    return Agent(
        ".bin/codex",
        ["--model=stand-in", "--config=model_provider=local",
         f"--config=model_providers.local={{name='local', base_url='{API}', env_key='OPENAI_API_KEY'}}"], ["exec"],
        {"OPENAI_API_KEY": "none"},
        [("exec_command", {"cmd": COMMAND}), ("exec_command", {"cmd": f"apply_patch '{patch}'"})],
        "stand-in default",
        {".codex/config.toml": f"projects.'{project}'.trust_level = 'trusted'\n"})


def gemini(_, file):
    return Agent(
        ".bin/gemini", ["--yolo", "--model=gemini-2.5-flash"], ["--prompt"],
        {"GOOGLE_GEMINI_BASE_URL": API, "GEMINI_API_KEY": "none", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        [("run_shell_command", {"command": COMMAND}),
         ("replace", {"file_path": file, "instruction": "change it", "old_string": OLD, "new_string": NEW})],
        "Type your message",
        {".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}},
                                              "tools": {"sandbox": "docker"}})})


def opencode(_, file):
    return Agent(
        "opencode-linux-*/bin/opencode", ["--model=anthropic/claude-sonnet-4-5"], ["run"],
        {"ANTHROPIC_BASE_URL": API, "ANTHROPIC_API_KEY": "none"},
        [("bash", {"command": COMMAND, "description": "log"}), ("read", {"filePath": file}),
         ("edit", {"filePath": file, "oldString": OLD, "newString": NEW})],
        "Ask anything")


def copilot(project, file):
    return Agent(
        ".bin/copilot", ["--allow-all-tools", "--model=claude-sonnet-4.5"], ["--prompt"],
        {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_BASE_URL": API, "COPILOT_PROVIDER_API_KEY": "none",
         "SSL_CERT_FILE": str(min(Path("/usr/share/ca-certificates/mozilla").iterdir()))},
        [("bash", {"command": COMMAND, "description": "log"}),
         ("edit", {"path": file, "old_str": OLD, "new_str": NEW})],
        "commands",
        {".copilot/config.json": json.dumps({"trustedFolders": [project]})})


def in_batch(world, agent, command):
    assert FINISHED in world.spawn(*command, *agent.batch, TASK, env=agent.env).finish().out


def on_screen(world, agent, command):
    socket = world.scratch_name(f"/tmp/tmux-{os.getuid()}")
    socket.parent.mkdir(0o700, exist_ok=True)
    server = world.spawn("tmux", "-D", "-f", os.devnull, "-S", socket, env=agent.env)
    wait_for(socket.exists, "tmux")

    def tmux(*arguments):
        with contextlib.closing(world.spawn("tmux", "-S", socket, *arguments)) as client:
            return client.finish(None).out

    def press_until(text, *keys):
        """An agent drops keys while it is busy."""
        def is_shown():
            if keys:
                tmux("send-keys", *keys)
            time.sleep(0.4)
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


@pytest.mark.parametrize("drive", [in_batch, on_screen])
@pytest.mark.parametrize("describe", [claude, codex, gemini, opencode, copilot])
def test_with_a_fresh_home_and_then_a_used_one(world, network, describe, drive):
    file, log = world.project / "hello.txt", world.project / "log.txt"
    agent = describe(str(world.project), str(file))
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
    command = [world.program, "run", "--no-ask", "--net", f"127.0.0.1:{PORT}", "--read", MODULES.parent, "--",
               describe.__name__, *agent.arguments]

    with contextlib.closing(Model(network.bound(("127.0.0.1", PORT)))) as model:
        model.steps = agent.steps
        for _ in range(2):
            file.write_text(OLD + "\n")
            log.unlink(missing_ok=True)
            drive(world, agent, command)
            assert (log.read_text(), file.read_text()) == ("first\n", NEW + "\n")

    assert world.unasked() == set()
