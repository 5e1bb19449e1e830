"""Logging in over ssh with keys that the run never holds, against a real sshd."""
import signal
from pathlib import Path

import pytest

from harness.network import HOST, OTHER_HOST, OTHER_V4
from harness.process import is_alive, wait_for
from harness.ssh import USER, SshHost, make_key, start_agent
from harness.world import put

NO_ASK = ["--no-ask"]
LOG_IN = f"ssh {USER}@{HOST} echo inside"
SSH_ERROR = 255


@pytest.fixture
def host(world, network):
    with SshHost(world, network) as made:
        yield made


@pytest.fixture
def other_host(world, network, host):
    with SshHost(world, network, OTHER_HOST, OTHER_V4) as made:
        yield made


def with_one_prompt(world, target, script, scope="run"):
    run = world.start("sh", "-ec", script)
    request = world.request("ssh", target)
    assert not request.get("warning") or "known" not in request["warning"]
    world.allow(request, scope)
    result = run.finish()
    assert result.err == ""
    return result.out


def uses(world):
    return [(entry["kind"], entry["target"]) for entry in world.listing("log") if entry["event"] == "secret"]


@pytest.mark.parametrize("holder", ["file", "agent"])
def test_push_takes_one_prompt_and_always_lasts(world, host, holder):
    if holder == "agent":
        start_agent(world, world.key)
        world.key.unlink()
    url = host.repository()
    world.host(f"git add . && git commit -qm one && git remote add origin {url}")

    with_one_prompt(world, host.target, "git push -q origin main", "always")
    world.sh("git commit -q --allow-empty -m two && git push -q origin main")

    assert world.host(f"git -C {host.folder}/app.git log --format=%s main") == "two\none\n"
    assert [(grant["kind"], grant["target"]) for grant in world.listing("grants")] == [("ssh", host.target)]
    assert uses(world) == [("ssh", host.target)] * 2


@pytest.mark.kernel
def test_once_covers_the_connection_and_the_login(world, host):
    run = world.start("ssh", f"{USER}@{HOST}", "echo inside")
    request = world.request("ssh", host.target)
    assert request["program"].endswith("/ssh")
    world.allow(request, "once")
    assert run.finish().out == "inside\n"


def test_denial_stops_ssh_before_it_connects(world, host):
    run = world.start("sh", "-c", LOG_IN)
    world.deny(world.request("ssh", host.target))
    assert f"may not log in to {host.target}" in run.finish(SSH_ERROR).err
    assert host.connections == 0


def test_an_allowed_host_still_asks_for_the_login(world, host):
    world.grant("net", HOST)
    refused = world.run("sh", "-c", LOG_IN, flags=NO_ASK, status=SSH_ERROR)
    assert f"askfirst grant tester ssh {host.target}" in refused.err.replace("'", "")
    assert uses(world) == []
    assert with_one_prompt(world, host.target, LOG_IN) == "inside\n"


def test_prompt_goes_when_ssh_does(world, host):
    run = world.start("sh", "-c", f"{LOG_IN} </dev/null & read go; kill $!; echo killed; read end")
    world.request("ssh", host.target)
    run.send("\n")
    run.expect("killed")
    world.wait_until_settled()
    assert run.status is None


def test_a_lived_in_configuration(world, network):
    with SshHost(world, network, port=2222) as host:
        host.authorize(make_key(world.home / "keys/work"))
        (world.home / "keys/work.pub").unlink()
        put(world.home / ".ssh/config", "Include conf.d/*\r\n\r\nHost *\n  ControlMaster auto\n  ControlPersist 60\n"
                                        "  ControlPath ~/.ssh/cm-%C\n  AddKeysToAgent yes\n")
        put(world.home / ".ssh/conf.d/work", f'Host work\n hostname={HOST}\n Port 2222\n User {USER}\n'
                                             ' IDENTITYFILE "~/keys/work"\n IdentitiesOnly yes\n')
        script = "ssh work echo inside; scp hello.txt work:copy; echo ls copy | sftp -b - work >/dev/null"
        assert with_one_prompt(world, host.target, script) == "inside\n"
        assert (host.folder / "copy").read_text() == "hello\n"


def test_key_named_on_the_command_line(world, host):
    pem = world.home / ".ssh/cloud.pem"
    host.authorize(make_key(pem, "-t", "ecdsa", "-m", "PEM"))
    pem.with_suffix(".pem.pub").unlink()
    script = f"ssh -i ~/.ssh/cloud.pem -o IdentitiesOnly=yes {USER}@{HOST} echo inside; ssh-add -L"
    inside, *listed = with_one_prompt(world, host.target, script).splitlines()
    assert inside == "inside" and [line.split()[2] for line in listed] == [str(world.key)]


def test_identity_agent(world, host):
    start_agent(world, world.key)
    world.key.unlink()
    put(world.home / ".ssh/config", f"IdentityAgent {world.env.pop('SSH_AUTH_SOCK')}\n")
    assert with_one_prompt(world, host.target, LOG_IN) == "inside\n"


def test_key_that_the_users_agent_ties_to_a_host(world, host, other_host):
    start_agent(world)
    world.host(f"ssh-add -h {HOST} {world.key}")
    world.key.unlink()
    world.grant("ssh", host.target)
    world.grant("ssh", other_host.target)
    assert world.sh(LOG_IN) == "inside\n"
    world.run("ssh", f"{USER}@{OTHER_HOST}", "true", status=SSH_ERROR)


def test_jump_host(world, host, other_host):
    world.grant("ssh", other_host.target)
    assert with_one_prompt(world, host.target, f"ssh -J {USER}@{OTHER_HOST} {USER}@{HOST} echo inside") == "inside\n"
    assert uses(world) == [("ssh", other_host.target), ("ssh", host.target)]


def test_certificates(world, host):
    authority = world.root / "authority"
    line = make_key(authority)
    world.host(f"ssh-keygen -q -s {authority} -I host -h -n {HOST} {host.folder}/host_key.pub\n"
               f"ssh-keygen -q -s {authority} -I user -n {USER} {world.key}.pub")
    put(host.config, host.config.read_text() + f"HostCertificate {host.folder}/host_key-cert.pub\n")
    put(world.home / ".ssh/known_hosts", f"@cert-authority *.example.com {line}")
    host.authorize(f"cert-authority {line}")
    assert with_one_prompt(world, host.target, LOG_IN) == "inside\n"


def test_ssh_by_its_full_path(world, host):
    world.grant("net", HOST)
    assert with_one_prompt(world, host.target, "/usr/bin/" + LOG_IN) == "inside\n"


def test_a_grant_is_for_one_user_at_one_host(world, host, other_host):
    world.grant("ssh", host.target)
    world.grant("net", OTHER_HOST)
    assert world.sh(LOG_IN, flags=NO_ASK) == "inside\n"

    # The run can say what it likes about where ssh is going.
    put(world.project / "known", f"{HOST} {other_host.public_key}")
    world.run("ssh", f"-oHostKeyAlias={HOST}", "-oUserKnownHostsFile=known", f"{USER}@{OTHER_HOST}", "true",
              flags=NO_ASK, status=SSH_ERROR)
    world.run("ssh", f"tess@{HOST}", "true", flags=NO_ASK, status=SSH_ERROR)

    assert uses(world) == [("ssh", host.target)]
    assert len({target for kind, target in world.unasked() if kind == "ssh"} - {host.target}) == 2


def test_known_hosts_that_the_run_can_write_name_no_host(world, host):
    (world.home / ".ssh/known_hosts").rename(world.project / "known")
    put(world.home / ".ssh/config", f"UserKnownHostsFile {world.project}/known\n")
    world.grant("ssh", host.target)

    run = world.start("sh", "-c", LOG_IN)
    request = world.request("ssh")
    fingerprint = world.host(f"ssh-keygen -lf {host.folder}/host_key.pub").split()[1]
    assert request["target"].startswith(f"{USER}@unknown-host-")
    assert "no known_hosts" in request["warning"] and fingerprint in request["warning"]
    world.allow(request, "always")
    assert run.finish().out == "inside\n"
    assert world.sh(LOG_IN) == "inside\n"


def test_forwarding_is_refused(world, host):
    start_agent(world, world.key)
    command = f"ssh -A {USER}@{HOST} ssh-add -l"
    assert "ED25519" in world.host(command)

    world.grant("ssh", host.target)
    result = world.run("sh", "-c", command, status=None)
    assert "ED25519" not in result.out and "forwarding is refused" in result.err


def test_passphrase(world, host):
    host.authorize(make_key(world.key, passphrase="open sesame"))
    world.grant("ssh", host.target)

    terminal = world.terminal("sh", "-c", LOG_IN)
    terminal.expect("ssh-add in another terminal")
    assert "Enter passphrase" not in terminal.finish(SSH_ERROR).out

    script = f'#!/bin/sh\necho "[$ASKFIRST_RUN]" >> {world.documents}/asked\necho open sesame\n'
    askpass = put(world.home / "tools/askpass", script, 0o755)
    assert world.sh(f"{LOG_IN}; {LOG_IN}", env={"SSH_ASKPASS": str(askpass)}) == "inside\n" * 2
    assert (world.documents / "asked").read_text() == "[]\n"

    writable = put(world.project / "askpass", script, 0o755)
    world.run("sh", "-c", LOG_IN, env={"SSH_ASKPASS": str(writable)}, status=SSH_ERROR)
    assert (world.documents / "asked").read_text() == "[]\n"


def test_what_can_be_read_once_ssh_is_in_use(world, host):
    folder = world.key.parent
    public = [put(folder / "config", "Include extra id_* ../code/proj/link\n"), put(folder / "extra", "Port 22\n"),
              folder / "known_hosts", folder / "id_ed25519.pub"]
    closed = [world.key, put(folder / "notes", "a password\n"), world.taxes]
    (world.project / "link").symlink_to(world.taxes)

    run = world.start("sh", "-c", 'for f; do cat "$f" >/dev/null && echo "before $f"; done; ssh -V\n'
                                  'for f; do cat "$f" >/dev/null && echo "$f"; done; true', "sh", *public, *closed,
                      flags=NO_ASK)
    assert run.finish().out.split() == [str(path) for path in public]


def test_a_program_called_ssh_gets_only_the_public_half(world, host):
    half = world.sh("cp /bin/cat ssh; ./ssh ~/.ssh/id_ed25519")
    assert half.split() == world.key.with_suffix(".pub").read_text().split()[:2]


def test_the_users_own_ask_stands(world, host):
    put(world.home / ".ssh/config", "Port 22\n")
    put(world.config / "tester.ini", "[ask]\nread = ~/.ssh/config\n")
    world.run("sh", "-c", "ssh -V; cat ~/.ssh/known_hosts && ! cat ~/.ssh/config", flags=NO_ASK)


def children_of(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()]


@pytest.mark.kernel
def test_the_private_agent_starts_on_need_and_ends_with_the_broker(world, host):
    world.grant("ssh", host.target)
    run = world.start("sh", "-c", f"echo ready; read go; {LOG_IN} </dev/null; echo done; read end")
    run.expect("ready")
    [command] = children_of(run.pid)

    run.send("\n")
    run.expect("inside\ndone")
    [watcher] = set(children_of(run.pid)) - {command}
    [agent] = children_of(watcher)
    assert not list(world.state.glob("agent-*"))

    run.signal(signal.SIGKILL)
    wait_for(lambda: not is_alive(agent) and not is_alive(watcher), "the agent to end")


def test_env_flag_gives_the_users_own_agent(world):
    make_key(world.key)
    start_agent(world, world.key)
    run = world.start("ssh-add", "-l", flags=["--env", "SSH_AUTH_SOCK"])
    world.allow(world.request("socket", world.env["SSH_AUTH_SOCK"]))
    assert "ED25519" in run.finish().out
