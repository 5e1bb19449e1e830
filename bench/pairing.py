"""Pairs askfirst with no sandbox and with other sandboxes: the contenders, their turns, and the table of ratios."""
import argparse
import json
import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from common import find_askfirst, new_parser, stop_daemon

Times = dict[str, list[float]]  # by contender, the seconds of each round


@dataclass
class Access:
    """What the work needs beside the system's files."""

    flags: list[str]  # for askfirst run
    writable: list[Path]  # for the other sandboxes, like the next
    readable: list[Path] = field(default_factory=list)
    is_sealed: bool = False


def new_pairing_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = new_parser(description)
    parser.add_argument("--baseline", metavar="PATH", help="another build of askfirst, to compare with")
    parser.add_argument("--bare", metavar="PATH", help="bare-broker, to time the least that a broker costs")
    parser.add_argument("--rounds", type=int, default=rounds, metavar="N", help=f"default: {rounds}")
    parser.add_argument("work", nargs="*", metavar="WORK", help="only these rows")
    return parser


def parse_options(parser: argparse.ArgumentParser, programs: list[str]) -> argparse.Namespace:
    options = parser.parse_args()
    options.askfirst = find_askfirst(parser, options.askfirst)
    for program in "bwrap", *programs:
        if not shutil.which(program):
            parser.error(f"cannot find {program}")
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")
    return options


def builds(options: argparse.Namespace, home: Path) -> dict[str, list[str]]:
    """The command that starts each build of askfirst. A baseline has a daemon of its own."""
    if not options.baseline:
        return {"askfirst": [options.askfirst]}

    own = home / "baseline"
    own.mkdir(0o700, exist_ok=True)
    return {"askfirst": ["env", options.askfirst],  # Both pay for starting env.
            "baseline": ["env", f"XDG_STATE_HOME={own}/.local/state", f"XDG_RUNTIME_DIR={own}", options.baseline]}


def stop_daemons(home: Path) -> None:
    stop_daemon(home)
    stop_daemon(home / "baseline")


def contenders(options: argparse.Namespace, home: Path, access: Access) -> dict[str, list[str]]:
    """What goes before a command, for each contender."""
    writable = [str(path) for path in access.writable]
    found: dict[str, list[str]] = {
        "native": [],
        "bubblewrap": ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid",
                       *(word for path in writable for word in ("--bind", path, path))],
    }
    for name, askfirst in builds(options, home).items():
        found[name] = [*askfirst, "run", *access.flags, "--"]

    if options.bare:
        found["bare broker"] = [options.bare, "reads" if access.is_sealed else "writes"]

    if options.landstrip:
        files = {"allowWrite": [*writable, "/dev/null"], "denyRead": [str(home)],
                 "allowRead": [*writable, *map(str, access.readable)]}
        policy = {"filesystem": files, "network": {"allowNetwork": True}}
        (home / "policy.json").write_text(json.dumps(policy))
        found["landstrip"] = [str(options.landstrip), "run", "-p", str(home / "policy.json"), "--"]
    return found


def take_turns(prefixes: dict[str, list[str]], rounds: int, time_once: Callable[[list[str]], float]) -> Times:
    """Times each contender once a round, in an order that rotates."""
    names = list(prefixes)
    times: Times = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            times[name].append(time_once(prefixes[name]))
    return times


def ratio(times: list[float], base: list[float]) -> str:
    low, middle, high = statistics.quantiles([one / other for one, other in zip(times, base)])
    return f"{middle:.2f} ({low:.2f}-{high:.2f})"


def print_heading(options: argparse.Namespace, home: Path) -> None:
    names = list(contenders(options, home, Access([], [])))[1:]
    if options.baseline:
        names.append("askfirst/baseline")
    print(f"{'':12}{'native':>10}", *(f"{name:>20}" for name in names), flush=True)


def print_row(name: str, times: Times, base: str = "native") -> None:
    ratios = [ratio(series, times[base]) for contender, series in times.items() if contender != "native"]
    if "baseline" in times:
        ratios.append(ratio(times["askfirst"], times["baseline"]))
    print(f"{name:12}{statistics.median(times['native']) * 1000:7.1f} ms", *(f"{cell:>20}" for cell in ratios),
          flush=True)
