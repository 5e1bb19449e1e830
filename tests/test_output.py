"""Commands whose standard output is a closed pipe, a full disk or the end of a file."""
import os
import signal
import subprocess

import pytest

from harness import AGENT, put


def printed_to(world, output, *arguments):
    return subprocess.run([world.program, *arguments], stdout=output, stderr=subprocess.PIPE, cwd=world.project,
                          env=world.env, text=True, timeout=60)


def test_a_closed_pipe_ends_a_listing_quietly(world):
    world.grant("net", "example.com")
    world.run("true")
    reader, writer = os.pipe()
    os.close(reader)

    with open(writer, "w") as pipe:
        for command in ["access", AGENT], ["access", AGENT, "--json"], ["grants"], ["runs"], ["log"], ["export", AGENT]:
            result = printed_to(world, pipe, *command)
            assert (result.returncode, result.stderr) == (-signal.SIGPIPE, ""), command


@pytest.mark.parametrize("command", ["grants", "log"])
def test_a_full_disk_is_a_failure(world, command):
    with open("/dev/full", "w") as full:
        result = printed_to(world, full, command)
    assert result.returncode == 1 and "No space left" in result.stderr


def test_export_keeps_a_last_rule_that_has_no_line_break(world):
    plans = put(world.project / "plans/next.txt")
    put(world.project / ".askfirst", "[deny]\nread = ./plans")
    world.grant("net", "example.com")

    world.host(f"askfirst export {AGENT} >> .askfirst; askfirst trust")
    assert world.why("read", plans, agent="colleague")["verdict"] == "deny"
    assert world.why("net", "example.com", agent="colleague")["verdict"] == "allow"
