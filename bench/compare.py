#!/usr/bin/python3
"""
Everyday work under no sandbox, bubblewrap, askfirst and landstrip, as times native.

usage: bench/compare.py [--askfirst PATH] [--baseline PATH] [--landstrip PATH] [--agent PATH] [--rounds N] [WORK...]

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

from common import environment_in, find_askfirst, new_parser, stop_daemon, throw_away_home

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


def stop_daemons(home: Path) -> None:
    stop_daemon(home)
    stop_daemon(home / "baseline")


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


def contenders(options: argparse.Namespace, home: Path, project: Path, port: int) -> dict[str, list[str]]:
    writable = [str(project), str(home / ".npm"), str(home / "tmp")]
    found: dict[str, list[str]] = {
        "native": [],
        "bubblewrap": ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid",
                       *(word for path in writable for word in ("--bind", path, path))],
        "askfirst": [options.askfirst, "run", "--no-ask", "--net", f"127.0.0.1:{port}", "--"],
    }
    if options.baseline:
        own = home / "baseline"
        own.mkdir(0o700, exist_ok=True)
        places = [f"XDG_STATE_HOME={own}/.local/state", f"XDG_RUNTIME_DIR={own}"]
        found["baseline"] = ["env", *places, options.baseline, *found["askfirst"][1:]]
        found["askfirst"].insert(0, "env")  # Both pay for starting env.
    if options.landstrip:
        files = {"allowWrite": [*writable, "/dev/null"], "denyRead": [str(home)], "allowRead": writable}
        policy = {"filesystem": files, "network": {"allowNetwork": True}}
        (home / "policy.json").write_text(json.dumps(policy))
        found["landstrip"] = [options.landstrip, "run", "-p", str(home / "policy.json"), "--"]
    return found


def time_work(work: Work, prefix: list[str], project: Path, environment: dict[str, str]) -> float:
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


def ratio(times: list[float], base: list[float]) -> str:
    low, middle, high = statistics.quantiles([one / other for one, other in zip(times, base)])
    return f"{middle:.2f} ({low:.2f}-{high:.2f})"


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
        print(f"{'':12}{'native':>10}", *(f"{name:>20}" for name in list(contenders(options, home, home, port))[1:]))
        for work in all_work(home, port, options.agent):
            if options.work and work.name not in options.work:
                continue
            prefixes = contenders(options, home, projects[work.project], port)
            names = list(prefixes)
            times: dict[str, list[float]] = {name: [] for name in names}
            for number in range(-1, options.rounds):  # The first warms the caches.
                for name in names[number % len(names):] + names[:number % len(names)]:
                    times[name].append(time_work(work, prefixes[name], projects[work.project], environment))
            base = times["bubblewrap" if work.argv == ["true"] else "native"][1:]
            ratios = [ratio(times[name][1:], base) for name in names[1:]]
            if options.baseline:
                ratios.append(ratio(times["askfirst"][1:], times["baseline"][1:]))
            print(f"{work.name:12}{statistics.median(times['native'][1:]) * 1000:7.1f} ms",
                  *(f"{cell:>20}" for cell in ratios), flush=True)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--baseline", metavar="PATH", help="another build of askfirst, to compare with")
    parser.add_argument("--landstrip", default=shutil.which("landstrip"), metavar="PATH", help="default: if on PATH")
    parser.add_argument("--agent", metavar="PATH", help="an agent's program, to time its --help")
    parser.add_argument("--rounds", type=int, default=15, metavar="N", help="default: 15")
    parser.add_argument("work", nargs="*", metavar="WORK", help="only these rows")
    options = parser.parse_args()
    options.askfirst = find_askfirst(parser, options.askfirst)
    for program in "bwrap", "busybox", "rg", "npm":
        if not shutil.which(program):
            parser.error(f"cannot find {program}")
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")
    compare(options)


if __name__ == "__main__":
    main()
