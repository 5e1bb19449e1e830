"""What a run says on standard error as it ends."""
import re

import pytest

from harness import TAXES, put

NO_ASK = ["--no-ask"]


def cures(result):
    return re.findall(r"askfirst grant .*", result.err)


def test_nothing_when_nothing_was_denied(world):
    assert world.run("sh", "-c", "cat hello.txt; cat ~/missing 2>&-; ls ~ >/dev/null; true") == (0, "hello\n", "")


def test_denials_are_grouped_and_their_commands_work(world):
    put(world.documents / "more.txt", "more\n")
    odd = put(world.home / "it's $here/a", "a\n")
    put(world.project / ".env", "env\n")
    put(world.home / ".curlrc", "curlrc\n")
    command = ["sh", "-c", "exec 2>&-; cat ~/Documents/taxes.txt ~/Documents/more.txt \"$0\" .env ~/.curlrc;"
                           "echo envrc > .envrc; cat .envrc; true", odd]
    result = world.run(*command, flags=NO_ASK)
    assert (result.out, len(cures(result))) == ("", 6)
    world.host("\n".join(cures(result)))
    assert world.run(*command) == (0, TAXES + "more\na\nenv\ncurlrc\nenvrc\n", "")


def test_quiet_denial_is_listed_and_never_asked(world):
    put(world.config / "tester.ini", "[quiet]\nread = ~/Documents\n")
    [cure] = cures(world.run("cat", world.taxes, status=1))
    world.host(cure)
    assert world.run("cat", world.taxes).out == TAXES


def test_denial_by_a_rule_names_the_rule(world):
    put(world.project / ".askfirst", "[deny]\nread = hello.txt\n")
    result = world.run("cat", "hello.txt", status=1)
    assert ".askfirst:2" in result.err
    assert cures(result) == []


@pytest.mark.parametrize("nest", [
    ["unshare", "--user", "true"],
    ["bwrap", "--unshare-user", "--ro-bind", "/", "/", "true"]], ids=lambda command: command[0])
def test_refused_sandbox_names_the_flag_that_switches_it_off(world, nest):
    assert "--sandbox danger-full-access" in world.run(*nest, agent="codex", status=1).err
    assert "danger" not in world.run(*nest, status=1).err
    assert world.run("true", agent="codex").err == ""
