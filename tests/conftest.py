"""Fixtures of the black-box suite. Run it as an ordinary user: ASKFIRST_PREFIX=/usr/local pytest -n 2 tests"""
import contextlib
import fcntl
import os
import re
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import MODES, World  # noqa: E402
from harness.network import Network  # noqa: E402

SOURCES = Path(__file__).with_name("programs")

# The boundary, and the behaviour of allowed calls. Their tests get the marker `kernel`.
KERNEL_MODULES = {"test_boundary", "test_confinement", "test_devices", "test_differential", "test_dns", "test_exec",
                  "test_files", "test_filter", "test_listening", "test_processes", "test_protected", "test_scratch",
                  "test_sockets", "test_terminal", "test_inspection", "test_ipc", "test_openat2"}
HEAVY = re.compile(r"thousand_pipelines|threads_spawn_children|address_sanitizer|in_a_granted_folder"
                   r"|test_in_the_project\[.*(?<!-[01])\]|path_swapped_by_another_thread\[(?!shim)")


def pytest_itemcollected(item):
    if item.path.stem in KERNEL_MODULES:
        item.add_marker("kernel")
    if re.search(r"\babi-\d", item.name) or item.name.startswith("test_on_the_oldest_landlock"):
        item.add_marker("repeat")
    if HEAVY.search(item.name):
        item.add_marker("heavy")


def pytest_report_header():
    return f"Linux {os.uname().release}, Landlock ABI limit: {os.environ.get('ASKFIRST_LANDLOCK_ABI', 'none')}"


def pytest_sessionstart():
    if os.geteuid() == 0:
        raise pytest.UsageError("run these tests as an ordinary user: root passes file permission checks")
    if not Path(os.environ.get("ASKFIRST_PREFIX", "/nonexistent"), "bin/askfirst").exists():
        raise pytest.UsageError("set ASKFIRST_PREFIX to the prefix that askfirst is installed under")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """A name that is not UTF-8 in a failure's text would crash the xdist worker."""
    report = (yield).get_result()
    printable = report.longreprtext.encode(errors="backslashreplace").decode()
    if printable != report.longreprtext:
        report.longrepr = printable


@contextlib.contextmanager
def shared_folder(tmp_path_factory, name):
    """A folder that all workers use, one at a time. The first to get there fills it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder.mkdir(exist_ok=True)
        yield folder


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A folder with NAME and NAME-static for each programs/NAME.c, and NAME.so for each preloads/NAME.c."""
    if built := os.environ.get("ASKFIRST_TEST_PROGRAMS"):
        return Path(built)
    with shared_folder(tmp_path_factory, "programs") as folder:
        for source in SOURCES.glob("*.c"):
            for name, flags in (source.stem, []), (source.stem + "-static", ["-static"]):
                if not (folder / name).exists():
                    subprocess.run(["gcc", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-O1", "-s", "-pthread",
                                    *flags, "-o", folder / name, source], check=True)
        for source in SOURCES.glob("preloads/*.c"):
            if not (library := folder / f"{source.stem}.so").exists():
                subprocess.run(["gcc", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-O1", "-shared", "-fPIC",
                                "-o", library, source], check=True)
    return folder


@pytest.fixture(scope="session")
def clients(tmp_path_factory):
    """A folder with fetch-musl, fetch-go, and site.pem: a key and a certificate for *.example.com."""
    with shared_folder(tmp_path_factory, "clients") as folder:
        recipes = {
            "fetch-musl": ["musl-gcc", "-static", "-Wall", "-Werror", "-o", "fetch-musl", SOURCES / "clients/fetch.c"],
            "fetch-go": ["env", "CGO_ENABLED=0", f"GOCACHE={folder.parent}/go-cache", "go", "build", "-o", "fetch-go",
                         SOURCES / "clients/fetch.go"],
            "site.pem": "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=tests -addext "
                        "subjectAltName=DNS:*.example.com -keyout site.pem -out site.pem".split(),
        }
        for name, command in recipes.items():
            if not (folder / name).exists():
                subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture
def world(programs):
    with World(Path(os.environ["ASKFIRST_PREFIX"]).resolve(), programs) as made:
        if abi := os.environ.get("ASKFIRST_LANDLOCK_ABI"):
            made.env["ASKFIRST_LANDLOCK_ABI"] = abi
        yield made
        made.assert_nothing_was_asked()


@pytest.fixture(params=MODES)
def mode(request):
    """Each way in which a call can reach the kernel or the broker."""
    return request.param


@pytest.fixture
def network(world):
    """Moves the world onto a network of its own."""
    with Network(world) as made:
        yield made


@pytest.fixture(params=[None, "6", "2"], ids=["this-kernel", "abi-6", "abi-2"])
def any_kernel(request, world):
    """Below ABI 10 Landlock cannot fence datagrams, below 9 unix sockets, and below 4 TCP."""
    if request.param:
        world.env["ASKFIRST_LANDLOCK_ABI"] = request.param
