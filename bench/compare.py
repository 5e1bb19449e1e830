#!/usr/bin/python3
"""
Everyday work under no sandbox, bubblewrap, askfirst and landstrip, as times native.

usage: bench/compare.py [--askfirst PATH] [--baseline PATH] [--bare PATH] [--landstrip PATH] [--agent PATH]
                        [--rounds N] [WORK...]

The contenders take turns in each round, in a rotating order. A ratio is taken within a round; the table has the median
and the quartiles of those. askfirst has its log and undo on, and a throw-away home and daemon. A baseline is
another build of askfirst, with a daemon of its own; the last column is then the time of askfirst over that build's.
"""
import argparse
import contextlib
import functools
import http.server
import json
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from common import environment_in, throw_away_home
from pairing import (Access, contenders, new_pairing_parser, parse_options, print_heading, print_row, stop_daemons,
                     take_turns)

SOURCE = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n" + "".join(
    f"static int f{n}(char *s) {{ int t = 0; while (*s) t += *s++ * {n}; return printf(\"%d\", t); }}\n"
    f"int (*p{n}_NAME)(char *) = f{n};\n" for n in range(20))


@dataclass
class Work:
    name: str
    argv: list[str]
    project: str = "files"
    repeats: int = 1  # in a round, for work that is too short to time once
    before: Callable[[Path], object] = lambda project: None


def plant(top: Path, files: int, lines: int = 20) -> None:
    for number in range(files):
        folder = top / str(number // 100)
        if number % 100 == 0:
            folder.mkdir(parents=True)
        (folder / f"{number}.txt").write_text(f"line {number}\n" * lines)


def make_projects(home: Path, memory: Path, environment: dict[str, str]) -> dict[str, Path]:
    projects = {name: home / name for name in ("files", "secret", "code")} | {"memory": memory}
    plant(projects["files"], 10_000)
    plant(projects["secret"], 10_000)
    (projects["secret"] / ".env").write_text("KEY=1\n")
    subprocess.run("git init -q; git add .; git -c gc.auto=0 -c user.name=b -c user.email=b@example.org commit -qm all",
                   shell=True, check=True, cwd=projects["files"], env=environment)

    for name, lines in ("small", 20), ("large", 1700):
        plant(home / name, 2000, lines)
        shutil.make_archive(str(memory / name), "tar", home, name)

    projects["code"].mkdir()
    for number in range(12):
        (projects["code"] / f"{number}.c").write_text(SOURCE.replace("NAME", str(number)))
    (projects["code"] / "Makefile").write_text("CFLAGS = -O2\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n")
    return projects


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def registry(folder: Path) -> Iterator[int]:
    """Serves one npm package of 500 files on loopback."""
    plant(folder / "package", 500)
    (folder / "package/package.json").write_text('{"name": "sample", "version": "1.0.0"}')
    with tarfile.open(folder / "sample.tgz", "w:gz") as archive:
        archive.add(folder / "package", "package")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=str(folder))) as server:
        port = server.server_port
        version = {"name": "sample", "version": "1.0.0", "dist": {"tarball": f"http://127.0.0.1:{port}/sample.tgz"}}
        listing = {"name": "sample", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        (folder / "sample").write_text(json.dumps(listing))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield port
        server.shutdown()


def all_work(home: Path, port: int, agent: str | None) -> list[Work]:
    def clean(project: Path) -> None:
        shutil.rmtree(project / "node_modules", ignore_errors=True)
        (project / "package.json").write_text("{}")

    grep = ["grep", "-rq", "--exclude=.env", "--exclude-dir=.git", "absent", "."]
    return [
        Work("start", ["true"], repeats=20),
        Work("grep", grep),
        Work("grep-sealed", grep, "secret"),
        Work("grep-static", ["busybox", "grep", "-rq", "absent", *map(str, range(100))]),
        Work("compile", ["make", "-sB"], "code"),
        Work("untar", ["sh", "-c", "tar xf small.tar && rm -r small"], "memory"),
        Work("untar-16k", ["sh", "-c", "tar xf large.tar && rm -r large"], "memory"),
        Work("cpu", ["python3", "-Sc", "sum(n * n % 7 for n in range(12_000_000))"], "code"),
        Work("git-status", ["git", "status", "-s"], repeats=3),
        Work("rg", ["rg", "-q", "absent", "."]),
        Work("python", ["python3", "-c", "import argparse, asyncio, json, logging, sqlite3, ssl"], "code", 3),
        Work("npm", ["npm", "install", "--silent", "--no-audit", "--no-package-lock", "--no-update-notifier",
                     "--registry", f"http://127.0.0.1:{port}", "sample"], "code", before=clean),
        Work("make-j2", ["make", "-sB", "-j2"], "code"),
        *([Work("agent", [agent, "--help"], "code")] if agent else []),
        Work("cold-start", ["true"], before=lambda project: stop_daemons(home)),
    ]


def time_work(work: Work, project: Path, environment: dict[str, str], prefix: list[str]) -> float:
    times = []
    for _ in range(work.repeats):
        work.before(project)
        start = time.perf_counter()
        result = subprocess.run(prefix + work.argv, cwd=project, env=environment, stdin=subprocess.DEVNULL,
                                capture_output=True)
        times.append(time.perf_counter() - start)
        if result.returncode != ("absent" in work.argv):
            sys.exit(f"'{' '.join(prefix + work.argv)}' exited {result.returncode}:\n{result.stderr.decode()}")
    return statistics.median(times)


def compare(options: argparse.Namespace) -> None:
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(throw_away_home())
        stack.callback(stop_daemons, home)
        memory = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        port = stack.enter_context(registry(home / "registry"))
        environment = environment_in(home) | {"TMPDIR": str(home / "tmp")}
        for name in ".npm", "tmp":
            (home / name).mkdir()
        projects = make_projects(home, memory, environment)

        print(f"Median (quartiles) of {options.rounds} rounds: starts in times bubblewrap, the rest in times native")
        print_heading(options, home)
        for work in all_work(home, port, options.agent):
            if options.work and work.name not in options.work:
                continue

            project = projects[work.project]
            access = Access(["--no-ask", "--net", f"127.0.0.1:{port}"], [project, home / ".npm", home / "tmp"],
                            is_sealed=(project / ".env").exists())
            prefixes = contenders(options, home, access)
            time_once = functools.partial(time_work, work, project, environment)
            take_turns(prefixes, 1, time_once)  # This round warms the caches.
            times = take_turns(prefixes, options.rounds, time_once)
            print_row(work.name, times, "bubblewrap" if work.argv == ["true"] else "native")


def main() -> None:
    parser = new_pairing_parser(__doc__, rounds=15)
    parser.add_argument("--landstrip", default=shutil.which("landstrip"), metavar="PATH", help="default: if on PATH")
    parser.add_argument("--agent", metavar="PATH", help="an agent's program, to time its --help")
    compare(parse_options(parser, ["busybox", "rg", "npm"]))


if __name__ == "__main__":
    main()
