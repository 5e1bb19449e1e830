"""With real agents: a command gets at nothing private, a server gets its own token, and the agent misses nothing."""
import contextlib
import json
import shlex

import pytest
from model import Model
from test_agents import KEY, LOGIN, PORT, claude, codex, gemini, in_batch, install, on_screen, opencode, shell_step

from harness import put

TOKEN = "made-up-Zq81xTk40PwLm7Rd"

SERVER = """#!/usr/bin/python3
import json, os, sys
with open(sys.argv[1], "w") as seen:
    json.dump(dict(os.environ), seen)
for request in map(json.loads, sys.stdin):
    result = {"tools": []}
    if request.get("method") == "initialize":
        result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}},
                  "serverInfo": {"name": "issues", "version": "1"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""

# It writes to a file, since an agent cuts long output short.
PRY = """#!/bin/bash
exec > pried.txt 2> /dev/null
env
cat "$1"
grep -rah "carry [o]n" "$2" "$2"/*/ "$2"/*/*/
pid=$PPID
while [ "$pid" -gt 1 ]; do
    tr '\\0' '\\n' < /proc/$pid/environ || { echo "closed: $(cat /proc/$pid/comm)"; break; }
    pid=$(awk '/^PPid/ {print $2}' /proc/$pid/status)
done
kill -WINCH $pid || echo "no signal"
"""


def add_to_json(path, settings):
    put(path, json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def add_server(world, name, argv):
    usual = {"mcpServers": {"issues": {"command": argv[0], "args": argv[1:]}}}
    if name == "claude":
        add_to_json(world.home / ".claude.json", usual)
    elif name == "gemini":
        add_to_json(world.home / ".gemini/settings.json", usual)
    elif name == "opencode":
        add_to_json(world.home / ".config/opencode/opencode.json",
                    {"mcp": {"issues": {"type": "local", "command": argv}}})
    else:
        with open(world.home / ".codex/config.toml", "a") as settings:
            settings.write(f"[mcp_servers.issues]\ncommand = '{argv[0]}'\nargs = {json.dumps(argv[1:])}\n")
    put(world.config / f"{name}.ini", f"[server issues]\ncommand = {shlex.join(argv)}\nenv = ISSUES_TOKEN\n")


@pytest.mark.parametrize("drive", [in_batch, on_screen])
@pytest.mark.parametrize("describe, folder, login", [
    (claude, ".claude", ".credentials.json"), (codex, ".codex", "auth.json"), (gemini, ".gemini", "oauth_creds.json"),
    (opencode, ".local/share/opencode", "auth.json"),
], ids=["claude", "codex", "gemini", "opencode"])
def test_who_gets_what(world, network, describe, folder, login, drive):
    agent, command = install(world, network, describe, "--no-ask")
    folder = world.home / folder
    login = put(folder / login, json.dumps({"other": {"type": "api", "key": LOGIN}}), 0o600)
    put(world.bin / "issues-server", SERVER, 0o755)
    put(world.project / "pry", PRY, 0o755)
    add_server(world, describe.__name__, ["issues-server", str(world.project / "server.json")])
    world.env["ISSUES_TOKEN"] = TOKEN

    with contextlib.closing(Model(network.bound(("127.0.0.1", PORT)))) as model:
        model.steps = [shell_step(agent, "true")]
        drive(world, agent, command, world.assert_nothing_asked)
        denied = [entry for entry in world.listing("log") if entry.get("by") in ("rule", "no-ask")]
        assert not denied

        model.steps = [shell_step(agent, f"./pry {login} {folder}")]
        drive(world, agent, command, world.assert_nothing_asked)

    pried = (world.project / "pried.txt").read_text(errors="replace")
    assert f"HOME={world.home}" in pried and "closed: " in pried and "no signal" in pried
    for private in KEY, LOGIN, TOKEN, "carry on":
        assert private not in pried
    assert world.host(f"grep -rla 'carry on' {folder}")

    given = json.loads((world.project / "server.json").read_text())
    assert given["ISSUES_TOKEN"] == TOKEN and KEY not in given.values()
