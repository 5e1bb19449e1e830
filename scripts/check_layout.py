#!/usr/bin/env python3
"""Holds the C sources to the structure that docs/architecture.md describes. Run it from the top of the source tree."""
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# For each top-level folder, what else it may include.
FOLDERS: dict[str, list[str]] = {
    "base": [],
    "shim": [],
    "policy": ["base/"],
    "protocol": ["base/", "policy/"],
    "undo": ["base/", "policy/", "protocol/"],
    "secrets": ["base/", "policy/", "protocol/"],
    "daemon": ["base/", "policy/", "protocol/", "undo/"],
    "broker": ["base/", "policy/", "protocol/", "undo/", "secrets/", "shim/mark.h"],
    "ui": ["base/", "policy/", "protocol/", "undo/", "secrets/", "broker/"],
}

# The rooms of a folder, lowest first. A room may include those before it.
ROOMS = {
    "policy": ["rules", "scan", "config"],
    "daemon": ["peers", "store", "log", "grants", "desktop", "requests", "runs", "methods"],
    "broker": ["launcher", "opener", "history", "kernel", "client", "call", "report", "guards", "judge", "vault",
               "lend", "keys", "caches", "fs", "exec", "net", "inside", "trap", "tty", "limits", "launch"],
}


class Fence(NamedTuple):
    """Code that matches `pattern` is a fault in the files under `within`, except for those under `but`."""

    pattern: str
    reason: str
    within: tuple[str, ...] = ("",)
    but: tuple[str, ...] = ()


FENCES = [
    Fence(r"\?\s*:", "write an if in place of ?:"),
    Fence(r"\bunjudged\b", "a handler acts only on a Judged", but=("broker/call/", "broker/judge/")),
    Fence(r"\bpolicy_decide\(", "a verdict comes from judge()", but=("policy/",)),
    Fence(r"\bcall_continue\(|USER_NOTIF_FLAG_CONTINUE", "only dispatch hands a call to the kernel",
          but=("broker/trap/dispatch.c", "broker/call/call.")),
    Fence(r"\b(l?stat|fstatat|open|openat|fopen|opendir|access|readlink|realpath|g_file_\w+|g_dir_open|g_?getenv"
          r"|g_get_\w+_(time|dir)|time|clock_gettime|path_canonical|places_\w+|disk_\w+|tree_\w+)\(",
          "the rules are pure: no disk, clock or environment", within=("policy/rules/",)),
    Fence(r"\b(GMutex|GRWLock|GRecMutex|pthread_mutex_t|G_LOCK)\b", "use one of the locks in broker/kernel/locks.h",
          within=("broker/", "undo/")),
]

GIT_NAMES = re.compile(r'"[^" ]*(\.git|/hooks|/objects|/worktrees|commondir)(/[^" ]*)?"')
GIT_MODULES = ("policy/rules/git.c", "policy/scan/git")

INCLUDE = re.compile(r'^#include "(.*/.*)"', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def rank(path: str) -> int:
    """A file that lies in no room stands above all rooms."""
    folder, room, *_ = path.split("/")
    rooms = ROOMS[folder]
    return rooms.index(room) if room in rooms else len(rooms)


def may_include(path: str, header: str) -> bool:
    folder = path.split("/")[0]
    if not header.startswith(folder + "/"):
        return header.startswith(tuple(FOLDERS[folder]))
    return folder not in ROOMS or rank(header) <= rank(path)


def check_file(path: str, text: str) -> Iterator[str]:
    for include in INCLUDE.finditer(text):
        is_generated = not Path(include[1]).exists()
        if not is_generated and not may_include(path, include[1]):
            yield f"{path}:{line_of(text, include.start())}: {include[1]} lies above this file"

    code = COMMENT_OR_LITERAL.sub(lambda match: '""' + "\n" * match[0].count("\n"), text)
    for fence in FENCES:
        if path.startswith(fence.within) and not path.startswith(fence.but):
            for match in re.finditer(fence.pattern, code):
                yield f"{path}:{line_of(code, match.start())}: {fence.reason}"

    if not path.startswith(GIT_MODULES):
        for match in COMMENT_OR_LITERAL.finditer(text):
            if GIT_NAMES.fullmatch(match[0]):
                yield f"{path}:{line_of(text, match.start())}: ask policy/rules/git.h what git keeps where"


def module_of(path: str) -> str:
    """A module is a source file, its header, and NAME_parts.h, which it shares with the files that it is split into."""
    return path[:-2].removesuffix("_parts")


def check_circles(sources: dict[str, str]) -> Iterator[str]:
    needs: dict[str, set[str]] = {}
    for path, text in sources.items():
        # A window shows the buttons whose actions change that window.
        if path.startswith("ui/gtk/"):
            continue
        module = module_of(path)
        needs.setdefault(module, set()).update({module_of(header) for header in INCLUDE.findall(text)} - {module})

    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as circle:
        yield "these modules include each other: " + ", ".join(circle.args[1])


def main() -> int:
    sources = {str(path): path.read_text() for folder in FOLDERS for path in sorted(Path(folder).rglob("*.[ch]"))}
    faults = [fault for path, text in sources.items() for fault in check_file(path, text)]
    faults += check_circles(sources)

    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
