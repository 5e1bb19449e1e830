"""grant, grants, revoke, why and export, as a person uses them."""
import os
import re
import shutil

import pytest

from harness import put
from harness.process import Terminal, wait_for


def on_terminal(world, *arguments, status=0):
    return world.askfirst(*arguments, kind=Terminal, status=status).out.replace("\r", "")


def ids(world, *flags):
    return [grant["id"] for grant in world.listing("grants", *flags)]


def test_grant_and_revoke_answer_in_a_sentence(world):
    said = on_terminal(world, "grant", "codex", "read", world.documents, "--project", ".", "--for", "30m")
    assert said == ("codex may now read the folder ~/Documents, in ~/code/proj, for 30m.\n"
                    "To take it back: askfirst revoke 1\n")
    assert on_terminal(world, "revoke", "1") == (
        "Revoked grant 1, which said that codex may read the folder ~/Documents, in ~/code/proj.\n")
    assert on_terminal(world, "grant", "codex", "read", world.key, "--deny").startswith("codex may not read the file")


def test_a_pipe_gets_the_id_alone(world):
    assert world.askfirst("grant", "cluade", "write", world.home) == (0, "1\n", "")
    assert world.askfirst("revoke", "1") == (0, "", "")


@pytest.mark.parametrize("kind, target, warning", [
    ("write", "~", "full control"), ("write", "~/.bashrc", "full control"), ("read", "~", "keys"),
    ("read", "~/.ssh/id_ed25519", "keys"), ("net", "*", "every host"), ("net", "*:443", "every host"),
    ("net", "0.0.0.0/0", "every host"), ("net", "0.0.0.0/0", "full control"), ("net", "localhost", "full control"),
    ("net", "127.0.0.0/8", "full control"), ("ssh", "me@*", "full control"),
    ("socket", "~/docker.sock", "full control")])
def test_grant_warns(world, kind, target, warning):
    assert re.search(f"Warning: .*{warning}", on_terminal(world, "grant", "codex", kind, target))


def test_hint_for_an_unknown_agent(world):
    assert "did you mean claude?" in on_terminal(world, "grant", "cluade", "net", "example.com")
    assert "no agent named tester" in on_terminal(world, "grant", "tester", "net", "example.com")
    world.run("true")
    assert "no agent" not in on_terminal(world, "grant", "tester", "net", "example.org")


@pytest.mark.parametrize("name, cure", [("ssh-agent", "SSH_AUTH_SOCK"), ("docker", "./docker")])
def test_a_services_name_is_no_socket(world, name, cure):
    assert cure in world.askfirst("grant", "codex", "socket", name, status=1).err
    assert ids(world) == []
    world.grant("socket", f"./{name}")


def test_a_socket_can_be_granted_before_it_is_made(world):
    assert f"this is for {world.project}/control" in world.askfirst("grant", "codex", "socket", "control").err
    assert [grant["target"] for grant in world.listing("grants")] == [f"{world.project}/control"]


def test_revoke_several(world):
    one, two, three, four = (world.grant("net", f"{name}.example.com") for name in "abcd")
    world.askfirst("revoke", one, two, two)
    assert "99" in world.askfirst("revoke", "99", three, status=1).err
    assert ids(world) == [four]


def test_revoke_unused_keeps_denies_and_other_agents(world):
    world.grant("net", "a.example.com")
    kept = [world.grant("net", "b.example.com", "--deny"), world.grant("net", "a.example.com", agent="other")]
    assert "30d" in world.askfirst("revoke", "--unused").err
    assert len(ids(world)) == 3

    wait_for(lambda: len(ids(world, "--unused", "1s")) == 3, "the grants to be a second old")
    world.askfirst("revoke", "--unused", "1s", "--agent", "tester")
    assert sorted(ids(world)) == kept


def test_grants_of_a_project(world):
    here = [world.grant("net", "a.example.com"), world.grant("net", "b.example.com", "--project", ".")]
    world.grant("net", "c.example.com", "--project", world.sibling)
    assert sorted(ids(world, "--project", ".")) == here


def test_grants_fit_a_terminal(world):
    deep = put(world.home / ("long-name/" * 12) / "end.txt")
    world.grant("write", deep, "--project", ".", "--for", "8h")
    world.grant("secret-read", "GITHUB_TOKEN@api.github.com", "--deny", agent="node@3fa2c41b09de")

    table = on_terminal(world, "grants")
    assert max(map(len, table.splitlines())) <= 80
    assert "d.txt" in table and "not secret-read" in table and "proj, for 7h" in table
    assert str(deep) in world.askfirst("grants").out
    assert on_terminal(world, "grants", "--wide") == world.askfirst("grants").out


def test_why_names_the_ports_that_are_allowed(world):
    answer = world.why("net", "api.anthropic.com", agent="claude")
    assert answer["verdict"] == "ask"
    assert re.fullmatch(r"port 443 is allowed by .*claude.ini:\d+; any other port asks", answer["reason"])

    world.grant("net", "api.anthropic.com:443", "--deny", agent="claude")
    assert "is allowed" not in world.why("net", "api.anthropic.com", agent="claude")["reason"]


def test_export_gives_the_same_verdicts_in_another_clone(world):
    odd = ["a b", "a #b", "it's", 'say "x"', "a,b;c", "$x*", " edge ", "back\\slash", "café"]
    allows = [("read", str(put(world.home / "odd" / name))) for name in odd] + [
        ("write", "~/Documents"), ("read", ".env"), ("read", "~/.ssh/id_ed25519"), ("mask", "sub/.env"),
        ("net", "*.example.com"), ("net", "[2001:db8::1]:443"), ("net", "10.0.0.0/8"), ("listen", "*"),
        ("socket", "@a b"), ("device", "gpu"), ("secret", "MY_TOKEN@api.example.com/v1"), ("ssh", "git@example.com"),
        ("sign", "git")]
    denies = [("read", "secrets"), ("write", "not, yet"), ("net", "bad.example.com"), ("read", "/etc/hostname")]
    for name in ".env", "sub/.env", "secrets/a", "etc/hostname":
        put(world.project / name, "A=b\n")
    for kind, target in allows:
        world.grant(kind, target, "--project", ".")
    for kind, target in denies:
        world.grant(kind, target, "--deny")
    world.grant("net", "elsewhere.org", "--project", world.sibling)

    text, err = world.askfirst("export", "tester")[1:]
    assert err == "" and str(world.root) not in text and "elsewhere" not in text

    clone = shutil.copytree(world.project, world.home / "work/clone")
    put(clone / ".askfirst", text)
    world.askfirst("trust", cwd=clone)
    verdicts = [world.why(*question, agent="colleague", cwd=clone)["verdict"] for question in allows + denies]
    assert verdicts == ["allow"] * len(allows) + ["deny"] * len(denies)
    assert world.run("cat", ".env", agent="colleague", cwd=clone).out == "A=b\n"


def test_export_says_what_it_leaves_out(world):
    put(world.config / "tester.ini", "[profile]\ncommands = true\n[server db]\ncommand = db-server\n")
    names = ["a\n[allow]\nwrite = ~", "both'\"", os.fsdecode(b"caf\xe9")]
    left_out = [world.grant("read", put(world.home / name)) for name in names] + [
        world.grant("net", "a.example.com", "--for", "1h"), world.grant("net", "b.example.com", agent="tester/db"),
        world.grant("read", world.home / "not*yet", "--deny")]
    world.grant("net", "kept.example.com")

    result = world.askfirst("export", "tester", "--project", world.project, cwd=world.home)
    for said in result.out, result.err:
        assert sorted(re.findall(r"grant (\d+) .* is left out: ", said)) == left_out
    assert [line for line in result.out.splitlines() if line and line[0] != "#"] == [
        "[allow]", "net = kept.example.com"]


def test_export_needs_a_project(world):
    assert "--project" in world.askfirst("export", "tester", cwd=world.home, status=1).err


def test_export_leaves_out_an_allow_whose_deny_it_cannot_say(world):
    closed = put(world.documents / "both'\"")
    wide = world.grant("read", world.documents)
    world.grant("read", closed, "--deny")
    world.grant("read", world.sibling)

    text, err = world.askfirst("export", "tester")[1:]
    assert re.search(f"grant {wide} .* is left out: it would be wider", err)
    assert [line for line in text.splitlines() if line and line[0] != "#"] == ["[allow]", "read = ~/code/lib"]
