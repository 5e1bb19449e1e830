"""A throw-away user account: a home, projects, secrets and a daemon that nothing else knows of."""
import contextlib
import json
import os
import shutil
import signal
import socket
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

from . import python
from .probe import MODES, Probe
from .process import Process, Terminal, is_alive, wait_for

AGENT = "tester"
TAXES = "taxes: 42\n"
KEY = "not a real private key\n"
SANITIZER_SETTINGS = ["ASAN_OPTIONS", "TSAN_OPTIONS", "G_SLICE"]
REQUEST_TIMEOUT = 300  # seconds; longer than any test, so a call never ends because its request did


def put(path, text="", mode=None):
    """Writes a file, and the folders that lead to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if mode is not None:
        path.chmod(mode)
    return path


def snapshot(top):
    """Maps each name in a tree to what a file call can change about it. Makes the tree readable as it goes."""
    found = {}

    def visit(path):
        info = path.lstat()
        # The clock differs between two runs, so a time counts only if a test has set it.
        facts = [stat.filemode(info.st_mode), info.st_nlink, info.st_mtime if info.st_mtime < 1e9 else None]
        found[str(path.relative_to(top))] = facts
        if stat.S_ISLNK(info.st_mode):
            facts.append(os.readlink(path))
        elif stat.S_ISDIR(info.st_mode) or stat.S_ISREG(info.st_mode):
            path.chmod(info.st_mode | (0o700 if path.is_dir() else 0o400))
            facts.append({name: os.getxattr(path, name) for name in os.listxattr(path) if name.startswith("user.")})
            if path.is_dir():
                for child in sorted(path.iterdir()):
                    visit(child)
            else:
                facts.append(path.read_bytes())
                path.chmod(info.st_mode)

    visit(top)
    return found


class World:
    """
    Whatever waits for a process fails as soon as a request is pending that the test has not fetched with `request` or
    `requests`. So every test also asserts that nothing else was asked.
    """

    def __init__(self, prefix, programs):
        self.prefix = prefix
        self.program = prefix / "bin/askfirst"
        self.root = Path(tempfile.mkdtemp(prefix="world-")).resolve()
        self.home = self.root / "home"
        self.runtime = self.root / "run"
        self.state = self.home / ".local/state/askfirst"
        self.bin = self.home / ".local/bin"
        self.config = self.home / ".config/askfirst"
        self.documents = self.home / "Documents"
        self.env = {
            "HOME": str(self.home),
            "XDG_RUNTIME_DIR": str(self.runtime),
            "PATH": f"{self.bin}:{prefix}/bin:/usr/bin:/bin:/usr/local/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "TERM": "xterm",
        }
        self.env |= {name: os.environ[name] for name in SANITIZER_SETTINGS if name in os.environ}
        self.may_ask = False  # for a test whose requests may come and go too fast to fetch
        self.entrance = []  # a command that leads into the namespaces of a Network
        self._seen = set()
        self._runs = []
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(self.remove, self.root)
        self._cleanup.callback(self.stop_daemon)

        self.runtime.mkdir(0o700)
        shutil.copytree(programs, self.bin)
        put(self.home / ".gitconfig", "[user]\nname = Tess\nemail = tess@example.org\n[init]\ndefaultBranch = main\n")
        self.taxes = put(self.documents / "taxes.txt", TAXES)
        self.key = put(self.home / ".ssh/id_ed25519", KEY, 0o600)
        self.project = self.repository("proj")
        self.sibling = self.repository("lib")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    # Files

    def repository(self, name):
        """Makes ~/code/NAME, a git repository with an uncommitted hello.txt."""
        folder = put(self.home / "code" / name / "hello.txt", "hello\n").parent
        subprocess.run(["git", "init", "-q", "--template=", folder], env=self.env, check=True)
        return folder

    def scratch_name(self, folder, prefix=""):
        """An unused name in a shared folder such as /tmp. What is there at the end of the test is removed."""
        path = Path(folder, f"{prefix}{self.root.name}-{os.urandom(4).hex()}")
        self._cleanup.callback(self.remove, path)
        return path

    @staticmethod
    def remove(path):
        if path.is_dir():
            subprocess.run(["chmod", "-R", "u+rwX", path], check=True)
        subprocess.run(["rm", "-rf", path], check=True)

    # Processes

    def spawn(self, *argv, kind=Process, cwd=None, env=None, **popen):
        """Starts an unconfined command in the project. `env` adds to the world's environment."""
        popen.setdefault("watch", self.assert_nothing_asked)
        if self.entrance:
            argv = [*self.entrance, "env", "--chdir", cwd or self.project, *argv]
        process = kind(argv, cwd=cwd or self.project, env=self.env | (env or {}), **popen)
        self._cleanup.callback(process.close)
        return process

    def host(self, script, **options):
        """Runs a shell script unconfined, and returns its output."""
        return self.spawn("sh", "-ec", script, **options).finish().out

    def start(self, *command, flags=(), agent=AGENT, timeout=REQUEST_TIMEOUT, **options):
        """Starts `askfirst run`. None for `agent` or `timeout` leaves that flag out."""
        argv = [self.program, "run", *flags]
        if agent:
            argv += ["--agent", agent]
        if timeout and "--no-ask" not in flags:
            argv += ["--timeout", timeout]
        self._runs.append(self.spawn(*argv, "--", *command, **options))
        return self._runs[-1]

    def run(self, *command, status=0, **options):
        """Runs a command confined, to its end."""
        return self.start(*command, **options).finish(status)

    def sh(self, script, **options):
        """Runs a shell script confined, and returns its output."""
        return self.run("sh", "-ec", script, **options).out

    def python(self, source, *arguments, **options):
        """Runs Python source confined, and returns its output."""
        return self.run("python3", "-c", source, *arguments, **options).out

    def start_program(self, mode, name, *arguments, flags=(), **options):
        """Starts one of programs/ confined, in one of MODES."""
        mode_flags, before, suffix = MODES[mode]
        return self.start(*before, name + suffix, *arguments, flags=[*mode_flags, *flags], **options)

    def probe(self, mode="shim", **options):
        """A live run that makes calls on request."""
        probe = self.start_program(mode, "probe", kind=Probe, **options)
        probe.expect("ready\n")
        return probe

    def unconfined_probe(self, **options):
        probe = self.spawn("probe", kind=Probe, **options)
        probe.expect("ready\n")
        return probe

    def interpreter(self, **options):
        """A live run that evaluates Python on request."""
        return self.start(*python.COMMAND, kind=python.Python, **options).ready()

    def unconfined_interpreter(self, **options):
        return self.spawn(*python.COMMAND, kind=python.Python, **options).ready()

    def terminal(self, *command, **options):
        """Starts a run on a terminal of its own."""
        return self.start(*command, kind=Terminal, **options)

    # Commands

    def askfirst(self, *arguments, status=0, **options):
        process = self.spawn(self.program, *arguments, watch=None, **options)
        try:
            return process.finish(status)
        finally:
            process.close()

    def listing(self, *arguments, **options):
        return [json.loads(line) for line in self.askfirst(*arguments, "--json", **options).out.splitlines()]

    def grant(self, kind, target, *flags, agent=AGENT):
        """Adds a grant, and returns its ID."""
        [grant] = self.listing("grant", agent, kind, target, *flags)
        return grant["id"]

    def why(self, kind, target, *flags, agent=AGENT, **options):
        [answer] = self.listing("why", agent, kind, target, *flags, **options)
        return answer

    # Requests

    def unasked(self):
        """The kinds and targets that finished runs would have asked for, but for --no-ask."""
        return {(entry["kind"], entry["target"]) for entry in self.listing("log") if entry.get("by") == "no-ask"}

    def pending(self):
        return self.listing("pending", cwd=self.root)  # The run may have removed the project.

    def _unseen(self):
        return [request for request in self.pending() if request["id"] not in self._seen]

    def assert_nothing_asked(self):
        unexpected = self._unseen() if self.daemon_pid() and not self.may_ask else []
        assert not unexpected, f"asked unexpectedly: {unexpected}"

    def assert_nothing_was_asked(self):
        """Also finds the requests that have been withdrawn or have timed out."""
        if self.daemon_pid() and not self.may_ask:
            # An encrypted entry is counted too, though it makes the listing fail.
            asked = self.askfirst("log", "--event", "request", "--json", status=None).out.splitlines()
            assert len(asked) <= len(self._seen), f"expected {len(self._seen)} request(s): {asked}"

    def requests(self, count):
        """Waits for this many new requests, and no more."""
        try:
            found = wait_for(lambda: new if len(new := self._unseen()) >= count else None, f"{count} new request(s)")
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *map(Process.account, self._runs)])) from None
        assert len(found) == count
        self._seen.update(request["id"] for request in found)
        return found

    def request(self, kind=None, target=None):
        """Waits for one new request, and checks what it is for."""
        [request] = self.requests(1)
        assert (request["kind"], request["target"]) == (kind or request["kind"], str(target or request["target"]))
        return request

    def allow(self, request, scope=None):
        self.askfirst("allow", request["id"], *(["--scope", scope] if scope else []))

    def deny(self, request, scope=None):
        self.askfirst("deny", request["id"], *(["--scope", scope] if scope else []))

    def wait_until_settled(self):
        wait_for(lambda: not self.pending(), "the requests to go")

    # The daemon

    def daemon_pid(self):
        """The process that listens on this world's socket, or None."""
        with contextlib.suppress(FileNotFoundError, ConnectionError), socket.socket(socket.AF_UNIX) as client:
            client.connect(str(self.state / "socket"))
            return struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        return None

    def stop_daemon(self, number=signal.SIGTERM):
        if pid := self.daemon_pid():
            os.kill(pid, number)
            wait_for(lambda: not is_alive(pid), "the daemon to exit")
