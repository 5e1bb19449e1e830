"""The rows of work.py: what each one runs, how it is put back to its start, and how its result is checked."""
import contextlib
import importlib
import socket
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import work_projects as projects
from work_projects import Place

TESTS = Path(__file__).resolve().parent.parent / "tests"

# Stands in for an agent: it edits a file and then starts a shell, which thus is a command and gets a checkpoint.
AGENT_SCRIPT = 'echo edited > notes.txt; bash -c "$1"; exit'


@dataclass
class Row:
    name: str
    project: str
    argv: list[str]
    is_right: Callable[[str], bool]  # takes the work's standard output
    reset: str = ""  # a script that runs unconfined before each turn, outside the timing
    flags: list[str] = field(default_factory=list)  # for askfirst run
    variables: dict[str, str] = field(default_factory=dict)
    repeats: int = 1  # in a round, for work that is too short to time once


def as_command(script: str) -> list[str]:
    return ["sh", "-c", AGENT_SCRIPT, "sh", script]


def npm_ci(place: Place) -> Row:
    def is_right(_: str) -> bool:
        # npm ls fails if a package is missing.
        script = "npm ls --all > /dev/null; node_modules/.bin/esbuild --version > /dev/null; find node_modules -type f"
        return len(place.shell(place.project("packages"), script).splitlines()) > 3000

    return Row("npm-ci", "packages", as_command("npm ci --offline --no-audit"), is_right, reset="rm -rf node_modules")


def vite(place: Place) -> Row:
    def is_right(_: str) -> bool:
        bundle = place.shell(place.project("web"), "cat dist/assets/*.js")
        return all(f'"panel-{number}"' in bundle for number in range(projects.COMPONENTS))

    # Vite reads .env, which asks. The flag gives the answer that lets it go on without the secret.
    return Row("vite", "web", as_command("npm run build"), is_right, reset="rm -rf dist", flags=["--mask", ".env"])


def pytest() -> Row:
    count = projects.PYTHON_MODULES * (projects.FUNCTIONS_PER_MODULE + 1)
    return Row("pytest", "python", as_command("python3 -m pytest -q"), lambda output: f"\n{count} passed" in output)


def cargo(place: Place) -> Row:
    def is_right(_: str) -> bool:
        modules = place.shell(place.project("rust"), "target/debug/app")
        return int(modules) == projects.CRATES * projects.MODULES_PER_CRATE

    return Row("cargo", "rust", as_command("cargo build --offline"), is_right, reset="rm -rf target")


def checkout(place: Place) -> Row:
    def is_right(_: str) -> bool:
        tree = place.project("tree")
        if place.shell(tree, "git status --short --branch") != "## next\n":
            return False
        return len(place.shell(tree, "git diff --name-only --no-renames main").splitlines()) == projects.CHANGED_FILES

    return Row("checkout", "tree", as_command("git checkout next"), is_right, reset="git checkout -qf main")


def rg() -> Row:
    def is_right(output: str) -> bool:
        return len(output.splitlines()) == projects.TREE_FILES // projects.NEEDLE_EVERY

    search = as_command(f"rg -n {projects.NEEDLE} .")
    return Row("rg", "tree", search, is_right, reset="git checkout -q main", repeats=3)


@contextlib.contextmanager
def agent_turn(place: Place) -> Iterator[Row]:
    """Claude Code looks around, edits a file and tests it, as the tests' stand-in for a model tells it to."""
    sys.path += [str(TESTS), str(TESTS / "agents")]
    stand_in = importlib.import_module("model")

    file = str(place.project("python") / "shop/orders_7.py")
    steps = [
        ("Bash", {"command": "git status --short --branch && git log --oneline"}, "## main"),
        ("Bash", {"command": "rg -l 'Orders, part 7\\.' ."}, "./shop/orders_7.py"),
        ("Read", {"file_path": file}, "Adds up the prices"),
        ("Edit", {"file_path": file, "old_string": "Orders, part 7.", "new_string": "Late orders."}, "Late orders."),
        ("Bash", {"command": "python3 -m pytest -q tests/test_orders_7.py"},
         f"{projects.FUNCTIONS_PER_MODULE + 1} passed"),
        ("Bash", {"command": "git diff --stat"}, "1 file changed"),
    ]

    listener = socket.create_server(("127.0.0.1", 0))
    address = f"127.0.0.1:{listener.getsockname()[1]}"
    with contextlib.closing(stand_in.Model(listener)) as model:
        model.steps = [(tool, arguments) for tool, arguments, _ in steps]

        def is_right(output: str) -> bool:
            heard = model.heard.get(len(steps), "")
            model.heard.clear()
            return stand_in.FINISHED in output and all(result in heard for _, _, result in steps)

        argv = ["claude", "--allowedTools=Bash,Read,Edit", "--permission-mode=acceptEdits", "--print", "carry on"]
        # The last two keep an unconfined Claude Code off the network.
        variables = {"ANTHROPIC_BASE_URL": f"http://{address}", "ANTHROPIC_API_KEY": projects.API_KEY,
                     "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                     "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1"}

        # A baseline has a state folder of its own, and Claude Code follows it there.
        moved_state = place.home / "baseline/.local/state/claude"
        moved_state.mkdir(parents=True, exist_ok=True)
        flags = ["--net", address, "--write", str(moved_state)]
        yield Row("agent", "python", argv, is_right, reset="git checkout -q shop", flags=flags, variables=variables)


@contextlib.contextmanager
def all_rows(place: Place) -> Iterator[list[Row]]:
    with agent_turn(place) as agent:
        yield [npm_ci(place), vite(place), pytest(), cargo(place), checkout(place), rg(), agent]
