"""There is one judge: `why` and a run agree, and no exception gets past a deny."""
import os
import random
import re
import shlex
from pathlib import Path

import pytest

from harness import TAXES, put

NO_ASK = ["--no-ask"]
OPEN_FLAGS = {"read": os.O_RDONLY, "write": os.O_WRONLY | os.O_CREAT}


def verdicts_of_run(world, questions):
    """Tries each (kind, path) in one run. The log tells a call that would have asked from one that was denied."""
    probe = world.probe(flags=NO_ASK)
    outcomes = {(kind, path): probe.attempt("open", path, OPEN_FLAGS[kind], 0o644) for kind, path in questions}
    probe.finish()
    assert set(outcomes.values()) <= {"ok", "EACCES"}, outcomes

    unasked = world.unasked()
    verdicts = {}
    for (kind, path), outcome in outcomes.items():
        would_ask = (kind, world.why(kind, path).get("asks_for")) in unasked
        verdicts[kind, path] = "allow" if outcome == "ok" else "ask" if would_ask else "deny"
    return verdicts


def test_why_knows_what_needs_no_rule(world):
    expected = {("read", "/dev/null"): "allow", ("write", "/dev/null"): "allow", ("read", "/dev/urandom"): "allow",
                ("read", "/proc/cpuinfo"): "allow", ("read", "/tmp"): "allow", ("read", "/dev"): "allow",
                ("read", "/proc/self/status"): "allow", ("read", f"/proc/{os.getpid()}/environ"): "deny",
                ("write", str(world.scratch_name("/tmp"))): "allow",
                ("write", str(world.scratch_name("/tmp", "tmux-"))): "ask"}
    assert {question: world.why(*question)["verdict"] for question in expected} == expected
    assert verdicts_of_run(world, expected) == expected


@pytest.mark.parametrize("seed", range(4))
def test_why_equals_the_run(world, seed):
    chance = random.Random(seed)
    files = [put(world.home / name, "x\n") for name in [
        "code/proj/src/a.c", "code/proj/.env", "code/proj/.git/hooks/pre-push", "code/proj/.vscode/tasks.json",
        "code/lib/b.c", "code/lib/.env", "Documents/tax/2026.txt", ".config/tool/settings", ".ssh/config", ".bashrc",
        ".netrc", ".cache/tool/blob", "loose.txt"]]
    targets = sorted({*files, *(file.parent for file in files)})

    lines = [f"[{chance.choice(['allow', 'allow', 'ask', 'deny', 'quiet'])}]\n"
             f"{chance.choice(['read', 'write'])} = {chance.choice(targets[1:])}\n" for _ in range(6)]
    put(world.config / "tester.ini", "".join(lines))
    for _ in range(3):
        world.askfirst("grant", "tester", chance.choice(["read", "write"]), chance.choice(files),
                       *chance.choice([[], ["--deny"]]))

    questions = [(kind, str(file)) for kind in OPEN_FLAGS for file in files]
    predicted = {question: world.why(*question)["verdict"] for question in questions}
    assert verdicts_of_run(world, questions) == predicted
    assert len(set(predicted.values())) == 3


def test_deny_holds_for_a_missing_container(world, mode):
    assert world.probe(mode, flags=NO_ASK).attempt("mkdir", world.home / ".local/share", 0o700) == "ok"
    (world.home / ".local/share").rmdir()

    world.grant("write", world.home / ".local", "--deny")
    assert world.probe(mode, flags=NO_ASK).attempt("mkdir", world.home / ".local/share", 0o700) == "EACCES"


@pytest.mark.parametrize("path", ["/proc/cpuinfo", "/tmp", "/dev/full"])
def test_deny_holds_for_what_needs_no_rule(world, mode, path):
    assert world.probe(mode, flags=NO_ASK).attempt("open", path, os.O_RDONLY, 0) == "ok"

    put(world.config / "tester.ini", f"[deny]\nread = {path}\n[allow]\nexec = {world.bin}\n")
    assert world.why("read", path)["verdict"] == "deny"
    if not world.root.is_relative_to(path):
        assert world.probe(mode, flags=NO_ASK).attempt("open", path, os.O_RDONLY, 0) == "EACCES"


def test_the_summarys_cure_for_a_denying_grant_works(world):
    world.grant("read", world.documents, "--deny")
    summary = world.run("cat", world.taxes, flags=NO_ASK, status=1).err
    for command in re.findall(r"askfirst (revoke .*|grant .*)", summary):
        world.askfirst(*shlex.split(command))
    assert world.run("cat", world.taxes, flags=NO_ASK).out == TAXES


def test_resolv_conf_is_known_by_any_name(world):
    (world.project / "link").symlink_to("/etc/resolv.conf")
    substitute = world.sh("cat /etc/resolv.conf")
    assert substitute != Path("/etc/resolv.conf").read_text()
    for script in "cd /etc; cat resolv.conf", "cat /etc/../etc//resolv.conf", "env -u LD_PRELOAD cat link":
        assert world.sh(script) == substitute


def test_every_entry_of_a_crowded_protected_folder_is_known_by_inode(world):
    files = [put(world.config / f"note{number}", "x") for number in range(100)]
    for file in files:
        os.link(file, world.documents / file.name)
    world.grant("write", world.documents)

    probe = world.probe()
    assert probe.attempt("append", world.taxes, "x") == "ok"
    assert {probe.attempt("append", world.documents / file.name, "x") for file in files} == {"EACCES"}
