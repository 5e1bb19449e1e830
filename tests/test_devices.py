"""
A device node is a request for that device, wherever it lies.

These tests use nodes with the number 0:0, the only one that needs no privilege to make. It has no driver, so ENXIO
shows that an open was allowed. unit/test-device.c covers the groups.
"""
import os
import stat

import pytest

from harness import AGENT

NO_ASK = ["--no-ask"]
TARGET = "char:0:0"
REACHED = "ENXIO"


def make_node(path):
    os.mknod(path, stat.S_IFCHR | 0o600, 0)
    return path


def test_device_asks(world, mode):
    node = make_node(world.documents / "node")
    assert world.unconfined_probe().attempt("open", node, os.O_RDWR, 0) == REACHED
    probe = world.probe(mode)
    probe.begin("open", node, os.O_RDWR, 0)
    world.allow(world.request("device", TARGET))
    assert probe.reply().outcome == REACHED


def test_one_prompt_covers_every_node_of_a_device(world):
    names = [str(make_node(folder / "node")) for folder in (world.documents, world.sibling, world.project)]
    (world.project / "symlink").symlink_to(names[0])
    run = world.interpreter()
    run(f"calls = [background(os.open, name, os.O_RDWR) for name in {[*names, 'symlink']}]")
    world.allow(world.request("device", TARGET))
    assert run("[call() for call in calls]") == [REACHED] * 4


@pytest.mark.parametrize("flags", [os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_ACCMODE], ids=["r", "w", "rw", "ioctl"])
def test_node_in_the_project_is_not_the_projects(world, mode, flags):
    node = make_node(world.project / "notes.txt")
    probe = world.probe(mode, flags=NO_ASK)
    assert probe.attempt("open", node, flags, 0) == "EACCES"
    world.grant("device", TARGET)
    assert probe.attempt("open", node, flags, 0) == REACHED


def test_file_grant_does_not_open_a_device(world, mode):
    node = make_node(world.documents / "node")
    world.grant("write", world.documents)
    probe = world.probe(mode, flags=NO_ASK)
    paths = node, f"/proc/self/fd/{probe.open(node, os.O_PATH)}"
    assert [probe.attempt("open", path, os.O_RDONLY, 0) for path in paths] == ["EACCES"] * 2
    world.grant("device", node)
    assert [probe.attempt("open", path, os.O_RDONLY, 0) for path in paths] == [REACHED] * 2


def test_harmless_device_is_known_by_its_number(world, network):
    network.bind_mount("/dev/zero", world.documents / "video0")
    assert world.run("head", "-c", "3", world.documents / "video0").out == "\0\0\0"


def test_node_that_the_user_cannot_open_does_not_ask(world):
    node = make_node(world.documents / "node")
    node.chmod(0)
    probe = world.probe()
    assert probe.attempt("open", node, os.O_RDWR, 0) == "EACCES"
    node.chmod(0o600)
    world.grant("device", node)
    assert probe.attempt("open", node, os.O_RDWR, 0) == REACHED


def test_grant_is_for_one_device_and_can_be_revoked(world, any_kernel):
    node = make_node(world.documents / "node")
    assert world.probe(flags=["--device", node]).attempt("open", node, os.O_RDWR, 0) == REACHED
    probe = world.probe(flags=[*NO_ASK, "--device", "gpu", "--device", "block:0:0", "--device", "char:0:1"])
    assert probe.attempt("open", node, os.O_RDWR, 0) == "EACCES"
    grant = world.grant("device", node)
    assert [entry["target"] for entry in world.listing("grants")] == [TARGET]
    assert probe.attempt("open", node, os.O_RDWR, 0) == REACHED
    world.askfirst("revoke", grant)
    assert probe.attempt("open", node, os.O_RDWR, 0) == "EACCES"


def test_groups_and_numbers_are_targets_and_nothing_else_is(world):
    good = ["gpu", "camera", "microphone", "usb", "serial", "kvm", "char:10:229", "block:7:0"]
    for target in good:
        world.grant("device", target)
    for target in "toaster", "char:1", "char:x:1", "block:1:2:3", "hello.txt", "/dev/no-such-device":
        for result in (world.askfirst("grant", AGENT, "device", target, status=None),
                       world.askfirst("run", "--device", target, "--", "touch", "ran", status=125)):
            [line] = result.err.splitlines()
            assert result.status != 0 and target in line
    assert sorted(grant["target"] for grant in world.listing("grants")) == sorted(good)
    assert not (world.project / "ran").exists()
