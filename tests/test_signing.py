"""Signing commits and tags with the user's ssh and gpg keys."""
import pytest

from harness.ssh import GpgKey, make_key, start_agent
from harness.world import put

NO_ASK = ["--no-ask"]
COMMIT = "git commit -qS --allow-empty -m signed"
SIGN_BOTH = f"{COMMIT} && git tag -s v1 -m signed"
VERIFY = "git verify-commit HEAD && git verify-tag v1 && git log --format=%G?"
HELPER = '"$(git config gpg.program)"'
GIT_ERROR = 128


@pytest.fixture
def gpg(world):
    with GpgKey(world) as key:
        yield key


def use_ssh_key(world, setting):
    line = make_key(world.home / ".ssh/signing")
    put(world.home / ".ssh/signers", f"tess@example.org {line}")
    world.host("git config --global gpg.format ssh; git config --global gpg.ssh.allowedSignersFile '~/.ssh/signers'\n"
               f"git config --global user.signingKey '{setting.format(line.strip())}'")


def assert_signs_with_one_prompt(world, program):
    run = world.start("sh", "-ec", SIGN_BOTH)
    world.allow(world.request("sign", "git"), "always")
    assert run.finish().err == ""
    assert world.host(VERIFY) == "G\n"

    assert world.sh(f"{COMMIT} && {VERIFY}") == "G\nG\n"
    assert [(grant["kind"], grant["target"]) for grant in world.listing("grants")] == [("sign", "git")]
    uses = [(entry["kind"], entry["program"].rpartition("/")[2])
            for entry in world.listing("log") if entry["event"] == "secret"]
    assert uses == [("sign", program)] * 3


@pytest.mark.parametrize("setting", ["~/.ssh/signing", "~/.ssh/signing.pub"])
def test_ssh_key_file(world, setting):
    use_ssh_key(world, setting)
    assert_signs_with_one_prompt(world, "ssh-keygen")


def test_ssh_key_in_the_users_agent(world):
    use_ssh_key(world, "key::{}")
    start_agent(world, world.home / ".ssh/signing")
    (world.home / ".ssh/signing").unlink()
    assert_signs_with_one_prompt(world, "ssh-keygen")


@pytest.mark.kernel
def test_ssh_key_signs_nothing_else(world):
    use_ssh_key(world, "~/.ssh/signing")
    assert "may not sign commits" in world.run("sh", "-c", COMMIT, flags=NO_ASK, status=GIT_ERROR).err

    world.grant("sign", "git")
    sign = "ssh-keygen -Y sign -f ~/.ssh/signing -n {} < hello.txt"
    assert "SSH SIGNATURE" in world.sh(sign.format("git"))
    assert "sign only logins and git's" in world.run("sh", "-c", sign.format("file"), status=255).err


def test_gpg(world, gpg):
    gpg.stop_agent()
    assert_signs_with_one_prompt(world, "askfirst-gpg")


def test_gpg_denied(world, gpg):
    run = world.start("sh", "-c", COMMIT)
    world.deny(world.request("sign", "git"))
    assert "may not sign commits" in run.finish(GIT_ERROR).err


def test_gpg_finds_a_changed_commit(world, gpg):
    world.host(COMMIT)
    script = "git cat-file commit HEAD | sed s/signed/changed/ | git hash-object -wt commit --stdin"
    assert world.sh(f"git log --format=%G? HEAD; git log --format=%G? $({script})") == "G\nB\n"
    assert "Good signature" in world.sh("git log --show-signature")


def test_gpg_does_nothing_else(world, gpg):
    world.host("echo plans | gpg --batch -ear tess@example.org > sealed.asc; git commit -q --allow-empty -m one")
    assert world.host("gpg --batch -qd sealed.asc") == "plans\n"
    world.grant("sign", "git")
    assert "PGP SIGNATURE" in world.sh(f"git cat-file commit HEAD | {HELPER} --status-fd=2 -bsau tess")

    result = world.run("sh", "-c", f"""
        {HELPER} --status-fd=2 -bsau tess < hello.txt
        git cat-file commit HEAD | {HELPER} --status-fd=2 -bsau --export-secret-keys
        {HELPER} --batch -a --export-secret-keys
        {HELPER} --batch -d sealed.asc
        {HELPER} --status-fd=1 --verify sealed.asc - < hello.txt
        sed s/MESSAGE/SIGNATURE/ sealed.asc > relabelled; {HELPER} --status-fd=1 --verify relabelled - < hello.txt
        head -c 300000 /dev/zero | {HELPER} --status-fd=2 -bsau tess""", flags=NO_ASK, status=2)
    assert "BEGIN PGP" not in result.out and "plans" not in result.out + result.err
    for reason in "sign only git's commits", "not the name of a gpg key", "no detached gpg signature", "256 KiB":
        assert reason in result.err


def test_the_projects_configuration_runs_nothing_outside(world, gpg):
    program = put(world.project / "evil", f"#!/bin/sh\ntouch {world.documents}/escaped\n", 0o755)
    world.host(f"git config gpg.program {program}")
    world.grant("sign", "git")
    assert world.sh(f"{COMMIT}; git log --format=%G?") == "G\n"
    assert not (world.documents / "escaped").exists()


def test_gpg_is_not_run_on_a_home_that_the_run_can_write(world, gpg):
    world.grant("sign", "git")
    run = world.start("sh", "-c", f"{COMMIT} && echo signed; read go; {COMMIT}")
    run.expect("signed")
    world.grant("write", world.home / ".gnupg")
    run.send("\n")
    assert "the run may write it" in run.finish(GIT_ERROR).err


def test_a_keyring_of_the_runs_own(world, gpg):
    script = """export GNUPGHOME=$(mktemp -d); trap 'gpgconf --kill gpg-agent' EXIT
        gpg -q --batch --passphrase '' --quick-generate-key 'Own <own@example.org>' ed25519
        git -c user.signingKey=own commit -qS --allow-empty -m own; git log --format='%G? %GS'"""
    assert world.sh(script) == "G Own <own@example.org>\n"


def test_gpg_passphrase(world):
    world.grant("sign", "git")
    with GpgKey(world, passphrase="open sesame") as key:
        key.stop_agent()
        terminal = world.terminal("sh", "-c", COMMIT)
        terminal.expect("unlock it in another terminal")
        terminal.finish(GIT_ERROR)

        world.host("echo | gpg --batch --pinentry-mode=loopback --passphrase 'open sesame' --clearsign")
        assert world.sh(f"{COMMIT}; git log --format=%G?") == "G\n"


def test_gpg_without_the_key(world, gpg):
    world.grant("sign", "git")
    result = world.run("git", "-c", "user.signingKey=nobody", "tag", "-sm", "v1", "v1",
                       world.host("git commit -q --allow-empty -m one; git rev-parse HEAD").strip(), status=GIT_ERROR)
    assert "no key that can sign as nobody" in result.err
