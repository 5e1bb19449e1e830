"""Whenever one of a run's helper processes is killed, nothing widens, nothing hangs, and the failure is told."""
import shutil

import pytest

from harness import AGENT, put, wait_for
from harness.agent import make_agent
from harness.killing import killers
from harness.network import HOST, OTHER_HOST, OTHER_V4
from harness.ssh import USER, GpgKey, SshHost

TOKEN = "made-up-Zq81xTk40PwLm7Rd"
CURL = 'curl -sSf -H "Authorization: Bearer $API_TOKEN"'
URL = f"https://{HOST}"


@pytest.mark.parametrize("program", ["askfirst-history", "git"])
def test_history_reader(world, program):
    hook = put(world.project / ".envrc", "known\n")
    world.host("git add .; git commit -qm known")

    for killer in killers(world, program):
        put(hook, "old\n")
        result = killer.run("sh", "-c", "echo known > .envrc; echo new > .mcp.json; true")
        assert not (world.project / ".mcp.json").exists()
        assert killer.step or hook.read_text() == "known\n"
        assert hook.read_text() == "known\n" or (hook.read_text() == "old\n" and ".envrc" in result.err)


def test_lender(world, network):
    world.env["API_TOKEN"] = TOKEN
    server = network.serve_https(lambda request: (200, {}, f"you sent {request.authorization}\n"))
    world.grant("secret-read", f"API_TOKEN@{HOST}/allowed")
    world.grant("net", HOST)

    for killer in killers(world, "askfirst-lender", sample=8):
        result = killer.run("sh", "-c", f"{CURL} {URL}/refused 2>&-; {CURL} {URL}/allowed")
        assert TOKEN not in result.out + result.err
        assert "you sent" in result.out if result.status == 0 else "askfirst-lender" in result.err
        assert {request.path for request in server.requests if TOKEN in request.authorization} == {"/allowed"}


@pytest.mark.parametrize("program", ["reveal", "dash"])
def test_command_that_gives_a_secret(world, network, program):
    """Half of a secret is never sent. The shell is the one that reports the command's status."""
    server = network.serve_https()
    shutil.copy("/bin/cat", world.bin / "reveal")
    put(world.home / "first", TOKEN[:12])
    put(world.home / "second", TOKEN[12:] + "\n")
    put(world.config / f"{AGENT}.ini", "[source]\ncommand = API_TOKEN reveal ~/first ~/second\n")

    for killer in killers(world, program):
        result = killer.run("bash", "-c", f"{CURL} {URL} || {CURL} {URL}", flags=["--secret", f"API_TOKEN@{HOST}"])
        assert result.out == "ok\n"
        assert "curl" not in result.err or "askfirst: " in result.err
        assert {request.authorization for request in server.requests} == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize("program", ["ssh", "ssh-agent", "ssh-add", "askfirst"])
def test_login(world, network, program):
    """The first name is also the wrapper's. An agent that outlived its broker would keep the user's key."""
    with SshHost(world, network) as allowed, SshHost(world, network, OTHER_HOST, OTHER_V4):
        world.grant("ssh", allowed.target)
        world.grant("net", OTHER_HOST)
        script = f"ssh {USER}@{OTHER_HOST} echo refused 2>&-; ssh {USER}@{HOST} echo inside"

        for killer in killers(world, program, sample=3):
            result = killer.run("sh", "-c", script)
            assert result.out in ("inside\n", "")
            assert result.out or program in ("ssh", "askfirst") or "askfirst: " in result.err


@pytest.mark.parametrize("program", ["askfirst-gpg", "gpg"])
def test_signature(world, program):
    with GpgKey(world):
        world.grant("sign", "git")
        for killer in killers(world, program, sample=3):
            result = killer.run("git", "commit", "-qS", "--allow-empty", "-m", "signed")
            assert result.status == 0 or "failed to sign" in result.err
        assert set(world.host("git log --format=%G?").split()) == {"G"}


def test_opener(world):
    record = world.documents / "opened"
    world.env["BROWSER"] = str(put(world.bin / "browser", f'#!/bin/sh\necho "$1" >> {record}\n', 0o755))
    allowed = []

    for killer in killers(world, "xdg-open"):
        allowed += killer.run_allowing("env", "xdg-open", f"{URL}/{killer.step}")
        assert wait_for(lambda: record.exists() and record.read_text().split() == allowed, "the browser")


# The broker attaches to these two itself, so no tracer can count their steps. They are killed at seeded moments.
STORM = """if True:
    import os, random, subprocess, sys, time
    pick = random.Random(1)
    start = time.perf_counter()
    print(subprocess.run(sys.argv[1:], capture_output=True, text=True).stdout, end="", flush=True)
    span = time.perf_counter() - start
    for _ in range(100):
        child = os.fork()
        if child == 0:
            os.execv(sys.argv[1], sys.argv[1:])
        time.sleep(pick.random() ** 2 * span)
        os.kill(child, 9)
        assert os.waitpid(child, 0)[1] in (0, 9)
    subprocess.run(sys.argv[1:], check=True)
"""


@pytest.mark.parametrize("helper", ["askfirst-command", "askfirst-launch"])
def test_launcher(world, helper):
    login = put(world.home / ".agent/login", "private\n")
    make_agent(world, f"[private]\nread = {login}\nenv = AGENT_KEY\n")
    folder = world.project if helper == "askfirst-command" else world.sibling
    script = put(folder / "script", f"#!/bin/sh\necho started$AGENT_KEY; read line < {login} && echo $line; :\n",
                 0o755)
    run = world.start("python3", "-c", STORM, script, env={"AGENT_KEY": "hush"})
    if helper == "askfirst-launch":
        world.allow(world.request("exec"))

    assert set(run.finish().out.split()) == {"started"}
