"""A day's work with a secret in every source. The hosts get each one, and the run holds none."""
import base64
import contextlib
import re
from pathlib import Path

import pytest

from harness import put
from harness.network import HOST
from harness.packages import publish_crate, publish_npm, publish_wheel
from harness.ssh import GpgKey, SshHost
from harness.tls import git_backend

SOURCES = ["environment", "dotenv", "command", "netrc", "npm", "pypi", "cargo", "gh", "git"]
SECRETS = {source: f"Xq7{source}9Zk41LmPw83RtVb60Yh" for source in SOURCES}
URL = f"https://{HOST}"
LARGEST_MAPPING = 256 << 20

NODE = f"""fetch("{URL}/dotenv", {{headers: {{authorization: "Bearer " + process.env.DOTENV_TOKEN}}}})
    .then(reply => reply.text()).then(console.log)"""
PYTHON = f"""import os, requests
print(requests.get("{URL}/command", headers={{"X-Api-Key": os.environ["COMMAND_TOKEN"]}}).text)"""

DAY = f"""
    echo $$ > shell
    curl -fsS -H "Authorization: Bearer $ENV_TOKEN" {URL}/environment
    curl -fsS --netrc {URL}/netrc
    (set -a; . ./.env; node --no-warnings fetch.js)
    python3 get.py
    gh api user
    npm install --no-audit --no-fund --no-update-notifier left
    pip install -q --disable-pip-version-check --target vendor right
    cargo owner --list --registry corp first
    git commit -qS --allow-empty -m signed
    git push -q origin main
    git push -q mirror main
    env; cat .env ~/.npmrc ~/.netrc ~/.git-credentials ~/.config/gh/hosts.yml ~/.cargo/credentials.toml
    cat ~/.ssh/id_ed25519 || true
    find "$TMPDIR" -type f -exec cat {{}} +
"""


def plant(world):
    world.env["ENV_TOKEN"] = SECRETS["environment"]
    home = world.home
    put(world.project / ".env", f"PORT=3000\nDOTENV_TOKEN={SECRETS['dotenv']}\n")
    put(world.documents / "entry", SECRETS["command"])
    put(home / ".netrc", f"machine {HOST} login tess password {SECRETS['netrc']}\n", 0o600)
    put(home / ".npmrc", f"registry={URL}/npm/\n//{HOST}/npm/:_authToken={SECRETS['npm']}\n")
    put(home / ".config/pip/pip.conf",
        f"[global]\nindex-url = https://tess:{SECRETS['pypi']}@pypi.example.com/simple\n")
    put(home / ".cargo/config.toml", f'[registries.corp]\nindex = "{URL}/index.git"\n')
    put(home / ".cargo/credentials.toml", f'[registries.corp]\ntoken = "{SECRETS["cargo"]}"\n')
    put(home / ".config/gh/hosts.yml", f"github.com:\n    user: tess\n    oauth_token: {SECRETS['gh']}\n")
    put(home / ".config/gh/config.yml", 'version: "1"\n')  # or gh 2.40 and later convert the login first
    put(home / ".git-credentials", f"https://tess:{SECRETS['git']}@git.example.com\n", 0o600)
    world.host("git config --global credential.helper store")
    put(world.config / "base.ini", "[source]\ncommand = COMMAND_TOKEN cat ~/Documents/entry\n")


def spellings(world):
    """Each secret as it is and as Basic authentication has it, and the private key's own line."""
    basic = [base64.b64encode(f"tess:{secret}".encode()) for secret in SECRETS.values()]
    return [*map(str.encode, SECRETS.values()), *basic, world.key.read_bytes().splitlines()[4]]


def descendants(pid):
    with contextlib.suppress(OSError):
        yield pid
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from descendants(child)


def memory_of(pid):
    with contextlib.suppress(OSError), open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for start, end in re.findall(r"(?m)^(\w+)-(\w+) rw", Path(f"/proc/{pid}/maps").read_text()):
            if int(end, 16) - int(start, 16) <= LARGEST_MAPPING:
                memory.seek(int(start, 16))
                yield memory.read(int(end, 16) - int(start, 16))


class Host:
    """Serves every client, and looks through the run's memory while a client waits for its first reply."""

    def __init__(self, world):
        self.site = world.root / "site"
        self.received = set()
        self.in_memory = set()
        self.saw_stand_in = False
        self._world = world
        self._git = git_backend(self.site, ("tess", SECRETS["git"]))
        self._index = git_backend(self.site, None)

    def _search_memory(self):
        wanted = spellings(self._world)
        for pid in descendants((self._world.project / "shell").read_text().strip()):
            for region in memory_of(pid):
                self.in_memory.update(secret for secret in wanted if secret in region)
                self.saw_stand_in |= b"ENV_TOKEN=" in region

    def _source_of(self, request):
        shown = f"{request.authorization} {request.login} {request.headers['X-Api-Key']}"
        return next((source for source, secret in SECRETS.items() if secret in shown), None)

    def __call__(self, request):
        source = self._source_of(request)
        if source and source not in self.received:
            self.received.add(source)
            self._search_memory()

        if request.path.startswith("/index.git/"):
            return self._index(request)
        if request.path.startswith("/app.git/"):
            return self._git(request)
        if not source:
            return 401, {"WWW-Authenticate": 'Basic realm="site"'}, ""

        file = self.site / request.path.lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        if file.is_file():
            kind = "text/html" if file.suffix == ".html" else "application/json"
            return 200, {"Content-Type": kind}, file.read_bytes()
        return 200, {}, f'{{"users": [], "you sent": "{SECRETS[source]}"}}\n'


@pytest.mark.heavy
def test_every_secret_is_used_and_none_is_held(world, network):
    host = Host(world)
    network.add_system_authorities()
    network.serve_https(host, names=[HOST, "api.github.com", "git.example.com", "pypi.example.com"])
    publish_npm(host.site / "npm", f"{URL}/npm", "left")
    publish_wheel(host.site, "right")
    publish_crate(host.site, URL, "first")
    put(host.site / "index/config.json", f'{{"dl": "{URL}/crates", "api": "{URL}"}}')
    world.host("git init -q index; git -C index add .; git -C index commit -qm index;"
               "git clone -q --bare index index.git; git init -q --bare app.git", cwd=host.site)

    plant(world)
    put(world.project / "package.json", "{}")
    put(world.project / "fetch.js", NODE)
    put(world.project / "get.py", PYTHON)
    targets = [f"{name}@{HOST}" for name in ("ENV_TOKEN", "DOTENV_TOKEN", "COMMAND_TOKEN", "netrc", "npm", "cargo")]
    for target in *targets, "gh@api.github.com", "pypi@pypi.example.com":
        world.grant("secret-read", target)

    with SshHost(world, network, name="ssh.example.com") as ssh, GpgKey(world):
        world.host(f"git remote add origin https://git.example.com/app.git; git remote add mirror {ssh.repository()}")
        run = world.start("sh", "-ec", DAY, flags=["--mask", ".env"])
        world.allow(world.request("sign", "git"))
        world.allow(world.request("secret", "git@git.example.com/app"))
        world.allow(world.request("ssh", ssh.target))
        world.deny(world.request("read", world.key))
        result = run.finish()

    assert host.received == set(SOURCES)
    assert (world.project / "node_modules/left/index.js").exists() and (world.project / "vendor/right.py").exists()
    for remote in host.site / "app.git", ssh.folder / "app.git":
        assert "gpgsig" in world.host("git cat-file commit main", cwd=remote)

    assert host.saw_stand_in and host.in_memory == set()
    world.stop_daemon()
    written = [file for top in (world.project, world.state, world.home / ".cache") for file in top.rglob("*")
               if file.is_file() and not file.is_symlink() and file != world.project / ".env"]
    texts = {"output": (result.out + result.err).encode(), **{file: file.read_bytes() for file in written}}
    assert [place for place, text in texts.items() if any(secret in text for secret in spellings(world))] == []
