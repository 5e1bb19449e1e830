"""Generates the home and the git projects that work.py works in. Each project has a .env, which seals its runs."""
import json
import random
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from common import environment_in

SECRET = "made-up-secret-5d1c77e0"
API_KEY = "made-up-key-41c9d07"
LOGIN = ".claude/.credentials.json"

COMPONENTS = 60
PYTHON_MODULES = 80
FUNCTIONS_PER_MODULE = 10
CRATES = 4
MODULES_PER_CRATE = 2
TREE_FILES = 10_000
CHANGED_FILES = 2000
NEEDLE = "legacyRetryPolicy"
NEEDLE_EVERY = 250


@dataclass
class Place:
    home: Path
    downloads: Path

    def project(self, name: str) -> Path:
        return self.home / "code" / name

    def environment(self) -> dict[str, str]:
        return environment_in(self.home) | {"PATH": f"{self.home}/.local/bin:/usr/bin:/bin", "LANG": "C.UTF-8",
                                            "SHELL": "/bin/bash", "TMPDIR": str(self.home / "tmp"),
                                            "npm_config_update_notifier": "false"}

    def shell(self, project: Path, script: str) -> str:
        """Runs a script unconfined, and returns its output."""
        return subprocess.check_output(["sh", "-ec", script], cwd=project, env=self.environment(), text=True,
                                       stdin=subprocess.DEVNULL)


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_home(place: Place) -> None:
    claude = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [API_KEY]}}
    dotfiles = {
        ".gitconfig": "[user]\nname = Bench\nemail = bench@example.org\n[gc]\nauto = 0\n",
        ".bashrc": "alias ll='ls -l'\n",
        ".profile": "export EDITOR=vi\n",
        ".bash_history": "git status\n" * 500,
        ".npmrc": "fund=false\n",
        ".netrc": f"machine example.org login bench password {SECRET}\n",
        ".ssh/config": "Host example.org\n",
        ".ssh/id_ed25519": SECRET,
        ".aws/credentials": f"[default]\naws_secret_access_key = {SECRET}\n",
        ".config/gh/hosts.yml": f"example.org:\n  oauth_token: {SECRET}\n",
        ".cargo/config.toml": "[term]\ncolor = 'never'\n",
        ".claude.json": json.dumps(claude),
        ".claude/settings.json": "{}",
        LOGIN: json.dumps({"other": SECRET}),
    }
    for name, text in dotfiles.items():
        put(place.home / name, text)

    for name in "tmp", ".cache/claude-cli-nodejs", ".local/bin", ".local/state/claude", "Documents", "Downloads":
        (place.home / name).mkdir(parents=True, exist_ok=True)
    shutil.copytree(place.downloads / "web/cache/_cacache", place.home / ".npm/_cacache")

    # Claude Code lies where its own installer puts it, so the shipped profile is all that it needs.
    installed = place.home / ".local/share/claude/versions/pinned"
    installed.parent.mkdir(parents=True)
    shutil.copy(place.downloads / "claude", installed)
    (place.home / ".local/bin/claude").symlink_to(installed)


def commit_first(place: Place, project: Path, *ignored: str) -> None:
    put(project / ".env", f"SERVICE_TOKEN={SECRET}\n")
    put(project / ".gitignore", "".join(f"{name}\n" for name in (".env", "notes.txt", *ignored)))
    place.shell(project, "git init -q -b main; git add .; git commit -qm first")


def make_packages(place: Place, project: Path) -> None:
    for name in "package.json", "package-lock.json":
        put(project / name, (place.downloads / "web" / name).read_text())
    commit_first(place, project, "node_modules", "dist")


COMPONENT = """\
import {{ useState }} from "react";
import {{ sortBy }} from "lodash-es";

export interface Item{n} {{ id: number; label: string }}

export function Panel{n}({{ items }}: {{ items: Item{n}[] }}) {{
  const [filter, setFilter] = useState("");
  const shown = sortBy(items, "label").filter((item) => item.label.includes(filter));
  return (
    <section title="panel-{n}">
      <input value={{filter}} onChange={{(event) => setFilter(event.target.value)}} />
      <ul>{{shown.map((item) => <li key={{item.id}}>{{item.label}}</li>)}}</ul>
    </section>
  );
}}
"""


def make_web(place: Place, project: Path) -> None:
    numbers = range(COMPONENTS)
    for number in numbers:
        put(project / f"src/panels/Panel{number}.tsx", COMPONENT.format(n=number))

    imports = "".join(f'import {{ Panel{number} }} from "./panels/Panel{number}";\n' for number in numbers)
    panels = "".join(f"<Panel{number} items={{[]}} />" for number in numbers)
    imports += 'import { createRoot } from "react-dom/client";\n'
    put(project / "src/main.tsx", f"{imports}createRoot(document.body).render(<>{panels}</>);\n")
    put(project / "index.html", '<!doctype html>\n<script type="module" src="/src/main.tsx"></script>\n')

    compiler = {"target": "ES2020", "module": "ESNext", "moduleResolution": "bundler", "jsx": "react-jsx",
                "strict": True, "noEmit": True, "skipLibCheck": True}
    put(project / "tsconfig.json", json.dumps({"compilerOptions": compiler, "include": ["src"]}))
    make_packages(place, project)
    place.shell(project, "npm ci --offline --no-audit")


PYTHON_FUNCTION = '''

def total_{n}(text):
    """Adds up the prices in a JSON list of orders."""
    return sum(decimal.Decimal(order["price"]) for order in json.loads(text)) + {n}
'''

PYTHON_TEST = """

def test_total_{n}():
    assert module.total_{n}('[{{"price": "1.5"}}, {{"price": "2.5"}}]') == 4 + {n}
"""

PYTHON_FILE_TEST = """

def test_orders_from_a_file(tmp_path):
    (tmp_path / "orders.json").write_text('[{"price": "3"}]')
    assert module.total_0((tmp_path / "orders.json").read_text()) == 3
"""


def make_python(place: Place, project: Path) -> None:
    functions = "".join(PYTHON_FUNCTION.format(n=number) for number in range(FUNCTIONS_PER_MODULE))
    tests = "".join(PYTHON_TEST.format(n=number) for number in range(FUNCTIONS_PER_MODULE)) + PYTHON_FILE_TEST
    for number in range(PYTHON_MODULES):
        head = f'"""Orders, part {number}."""\nimport decimal\nimport json\n'
        put(project / f"shop/orders_{number}.py", head + functions)
        put(project / f"tests/test_orders_{number}.py", f"from shop import orders_{number} as module\n{tests}")

    put(project / "shop/__init__.py", "")
    put(project / "pytest.ini", "[pytest]\ntestpaths = tests\n")
    put(project / "CLAUDE.md", "Run the tests after each change.\n")
    commit_first(place, project, "__pycache__", ".pytest_cache")


RUST_MODULE = """\
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word(String);

pub fn distinct(text: &str) -> usize {
    let mut counts: BTreeMap<Word, usize> = BTreeMap::new();
    for word in text.split_whitespace() {
        *counts.entry(Word(word.to_lowercase())).or_default() += 1;
    }
    counts.len()
}
"""


def make_rust(place: Place, project: Path) -> None:
    """A workspace whose program prints how many modules its libraries have."""
    def manifest(name: str) -> str:
        return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'

    crates = [f"part{number}" for number in range(CRATES)]
    modules = [f"words{number}" for number in range(MODULES_PER_CRATE)]
    for crate in crates:
        put(project / crate / "Cargo.toml", manifest(crate))
        put(project / crate / "src/lib.rs", "".join(f"pub mod {module};\n" for module in modules))
        for module in modules:
            put(project / crate / f"src/{module}.rs", RUST_MODULE)

    dependencies = "".join(f'{crate} = {{ path = "{crate}" }}\n' for crate in crates)
    put(project / "Cargo.toml", f"{manifest('app')}[workspace]\n[dependencies]\n{dependencies}")
    total = " + ".join(f'{crate}::{module}::distinct("one One")' for crate in crates for module in modules)
    put(project / "src/main.rs", f'fn main() {{\n    println!("{{}}", {total});\n}}\n')
    place.shell(project, "cargo generate-lockfile --offline --quiet")
    commit_first(place, project, "target")


def make_tree(place: Place, project: Path) -> None:
    """A large repository, most of whose files have a few KB. Its branch `next` changes, adds and removes files."""
    chance = random.Random(0)
    files = [project / f"packages/p{number // 200}/src/m{number // 10}/f{number}.ts" for number in range(TREE_FILES)]
    for number, file in enumerate(files):
        lines = range(1 + int(chance.lognormvariate(4, 1)))
        text = "".join(f"export const value{line} = lookUp({number}, {chance.getrandbits(32)});\n" for line in lines)
        put(file, text + (f"{NEEDLE}();\n" if number % NEEDLE_EVERY == 0 else ""))
    for package in (project / "packages").iterdir():
        put(package / ".gitignore", "dist\n*.log\n")
    commit_first(place, project)

    place.shell(project, "git checkout -qb next")
    for number, file in enumerate(chance.sample(files, CHANGED_FILES)):
        if number % 10 == 0:
            file.unlink()
        elif number % 10 == 1:
            put(file.with_suffix(".test.ts"), f"check({number});\n")
        else:
            put(file, f"// Revised.\n{file.read_text()}")
    place.shell(project, "git add .; git commit -qm second; git checkout -q main; git gc -q")


MAKERS: dict[str, Callable[[Place, Path], None]] = {
    "packages": make_packages, "web": make_web, "python": make_python, "rust": make_rust, "tree": make_tree}


def prepare_project(place: Place, name: str) -> Path:
    """Makes the project, unless an earlier invocation has finished it."""
    project = place.project(name)
    finished = place.home / f"finished/{name}"
    if not finished.exists():
        shutil.rmtree(project, ignore_errors=True)
        MAKERS[name](place, project)
        put(finished, "")
    return project
