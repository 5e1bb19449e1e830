"""Fixtures of the black-box suite. Run it as an ordinary user: ASKFIRST_PREFIX=/usr/local pytest -n 2 tests"""
import fcntl
import os
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import MODES, World  # noqa: E402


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


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A folder with NAME and NAME-static for each programs/NAME.c, built by the first worker to get here."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder = shared / "programs"
    with open(shared / "programs.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder.mkdir(exist_ok=True)
        for source in Path(__file__).with_name("programs").glob("*.c"):
            for name, flags in (source.stem, []), (source.stem + "-static", ["-static"]):
                if not (folder / name).exists():
                    subprocess.run(["gcc", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-O1", "-s", "-pthread",
                                    *flags, "-o", folder / name, source], check=True)
    return folder


@pytest.fixture
def world(programs):
    with World(Path(os.environ["ASKFIRST_PREFIX"]).resolve(), programs) as made:
        yield made
        made.assert_nothing_was_asked()


@pytest.fixture(params=MODES)
def mode(request):
    """Each way in which a call can reach the kernel or the broker."""
    return request.param
