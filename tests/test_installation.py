"""What is installed beside the programs, and what moving or upgrading an installation does."""
import os
import re
import shutil

import pytest

from harness import TAXES, is_alive, put, wait_for
from harness.desktop import BUS_CONFIG

NAME = "org.askfirst.Manager1"
OPTION = r"^  (--[a-z-]+)(?:=(\S+))?"


def manual(world, page):
    [path] = world.prefix.glob(f"share/man/man?/{page}*")
    result = world.spawn("man", "--warnings", "--local-file", path, env={"MANWIDTH": "200"}).finish()
    assert result.err == ""
    return result.out


def options_in_manual(text):
    return set(re.findall(r"^ {5,7}(--[a-z-]+)(?: ([A-Z]+\b\S*))?(?:$| )", text, re.M))


def test_manual_has_the_commands_and_options_of_help(world):
    commands = re.search(r"(?ms)^COMMANDS$(.*?)^\S", manual(world, "askfirst.1"))[1]
    sections = {name: (operands, text)
                for name, operands, text in re.findall(r"(?m)^   ([a-z]+)(.*)\n((?:    .*\n|\n)*)", commands)}
    assert set(sections) == set(re.findall(r"^  ([a-z]+)  ", world.askfirst("--help").out, re.M))
    for name, (operands, text) in sections.items():
        usage = world.askfirst(name, "--help").out
        assert options_in_manual(text) == set(re.findall(OPTION, usage, re.M)), name
        assert operands.strip() == re.search(r"\[OPTION…\](.*)", usage)[1].strip().replace("…", "..."), name


def test_daemons_manual_has_the_options_of_help(world):
    usage = world.spawn(world.prefix / "libexec/askfirst/askfirstd", "--help").finish().out
    assert options_in_manual(manual(world, "askfirstd.1")) == set(re.findall(OPTION, usage, re.M))


def test_profile_manual_has_every_shipped_section_and_key(world):
    text = manual(world, "askfirst-profile.5")
    shipped = "".join(path.read_text() for path in (world.prefix / "share/askfirst/profiles").iterdir())
    assert {word for word in re.findall(r"^(\[\w+\]|[\w-]+(?= =))", shipped, re.M) if word not in text} == set()


def test_desktop_file_and_appstream_data_are_valid(world):
    share = world.prefix / "share"
    if not (world.prefix / "libexec/askfirst/askfirst-gtk").exists():
        pytest.skip("built without the windows")
    desktop = share / "applications/org.askfirst.Settings.desktop"
    world.spawn("desktop-file-validate", desktop).finish()
    icon = re.search(r"^Icon=(.*)", desktop.read_text(), re.M)[1]
    assert (share / f"icons/hicolor/scalable/apps/{icon}.svg").exists()
    world.spawn("appstreamcli", "validate", "--no-net", share / "metainfo/org.askfirst.Settings.metainfo.xml").finish()


def test_systemd_unit_is_valid(world):
    [unit] = world.prefix.glob("*/systemd/user/askfirstd.service")
    assert "askfirstd" not in world.spawn("systemd-analyze", "--user", "--man=no", "verify", unit).finish().err


def test_programs_are_hardened(world):
    for path in [world.program, *(world.prefix / "libexec/askfirst").rglob("*")]:
        if path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
            headers = world.spawn("readelf", "--wide", "--segments", "--dynamic", path).finish().out
            for sign in "type is DYN", "GNU_RELRO", "BIND_NOW", "GNU_STACK.* RW ":
                assert re.search(sign, headers), (path, sign)
    assert b"__stack_chk_fail" in world.program.read_bytes()


# Activation

@pytest.fixture
def bus(world):
    services = f"<servicedir>{world.prefix}/share/dbus-1/services</servicedir></busconfig>"
    text = BUS_CONFIG.format(path=world.runtime / "bus").replace("</busconfig>", services)
    config = put(world.root / "bus.conf", text)
    process = world.spawn("dbus-daemon", "--nofork", "--print-address", "--config-file", config)
    process.expect("unix:")
    return process


def call(world, destination, path, method, *arguments, status=0):
    return world.spawn("dbus-send", f"--bus=unix:path={world.runtime}/bus", "--print-reply", f"--dest={destination}",
                       path, f"{destination}.{method}", *arguments).finish(status).out


def activate(world):
    call(world, "org.freedesktop.DBus", "/", "StartServiceByName", f"string:{NAME}", "uint32:0")


def test_bus_starts_the_daemon_and_ends_it(world, bus):
    activate(world)
    daemon = world.daemon_pid()
    assert f"uint32 {daemon}\n" in call(world, "org.freedesktop.DBus", "/", "GetConnectionUnixProcessID",
                                        f"string:{NAME}")
    call(world, NAME, "/org/askfirst/Manager1", "ListPending", status=1)
    world.grant("read", world.documents)
    assert world.daemon_pid() == daemon
    bus.close()
    wait_for(lambda: not is_alive(daemon), "the daemon to exit")
    assert world.sh(f"cat {world.taxes}") == TAXES


def test_activation_leaves_a_running_daemon_alone(world, bus):
    world.listing("grants")
    daemon = world.daemon_pid()
    activate(world)
    assert world.daemon_pid() == daemon


def test_session_without_a_bus_says_so(world):
    assert "no session bus" in world.spawn(world.prefix / "libexec/askfirst/askfirstd", "--session").finish(1).err


# Moving and upgrading

def install(world, prefix):
    """Puts a new file in the place of each old one, as package managers do."""
    def replace(source, destination):
        os.replace(shutil.copy(source, f"{destination}.new"), destination)

    (prefix / "bin").mkdir(parents=True, exist_ok=True)
    world.program = prefix / "bin/askfirst"
    replace(world.prefix / "bin/askfirst", world.program)
    for folder in "libexec/askfirst", "share/askfirst":
        shutil.copytree(world.prefix / folder, prefix / folder, copy_function=replace, dirs_exist_ok=True)


@pytest.mark.parametrize("folder", [".local", "Documents/my tools"])
def test_works_under_any_prefix(world, folder):
    prefix = world.home / folder
    install(world, prefix)
    run = world.start("cat", world.sibling / "hello.txt")
    world.allow(world.request("read", world.sibling))
    assert run.finish()[1:] == ("hello\n", "")
    assert os.readlink(f"/proc/{world.daemon_pid()}/exe") == str(prefix / "libexec/askfirst/askfirstd")
    assert f"{folder}/share/askfirst/profiles" in world.askfirst("why", "tester", "read", "/usr/bin").out
    if " " not in folder:  # which LD_PRELOAD cannot spell
        assert str(prefix / "libexec/askfirst/libaskfirst-shim.so") in world.sh("cat /proc/self/maps")


def test_upgrade_under_a_live_run_and_daemon(world):
    prefix = world.home / ".local"
    install(world, prefix)
    tool = put(world.sibling / "tool", "#!/bin/sh\necho tool ran\n", 0o755)
    shell = world.start("sh")
    shell.send(f"cat {world.taxes}\n")
    waiting = world.request()
    old = world.daemon_pid()

    install(world, prefix)
    assert os.readlink(f"/proc/{old}/exe").endswith(" (deleted)")

    # New commands and a new run meet the old daemon. The old run starts programs with the new shim and launcher.
    world.allow(waiting)
    shell.expect(TAXES)
    shell.send(f"grep -m1 -o 'askfirst-shim.*' /proc/self/maps; {tool}\n")
    shell.expect("askfirst-shim.so\n")
    world.allow(world.request("exec", world.sibling))
    shell.expect("tool ran\n")
    assert world.sh("cat hello.txt") == "hello\n"
    assert world.daemon_pid() == old

    # The old run meets a new daemon, and the new files are as protected as the old.
    world.stop_daemon()
    shell.send(f"cat {world.key}\n")
    world.deny(world.request("read", world.key))
    world.grant("write", prefix)
    shell.send(f"for f in {world.program} {prefix}/libexec/askfirst/askfirstd; do rm -f $f || echo kept; done\n")
    shell.expect("kept\nkept\n")
    shell.finish()
