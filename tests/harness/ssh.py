"""A real sshd on a test's network, and the user's side of it: keys, known_hosts, ssh-agent and gpg."""
import os
import pwd
import select
import socket
import subprocess
import threading

from .network import HOST, V4
from .process import wait_for
from .world import put

USER = "git"

SSHD_CONFIG = """
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/authorized_keys
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
KexAlgorithms curve25519-sha256
Subsystem sftp internal-sftp
"""


def make_key(path, *options, passphrase=""):
    """Makes a private key and its .pub file, and returns the line in that."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", *options, "-N", passphrase, "-C", "test", "-f",
                    path], check=True)
    return path.with_name(path.name + ".pub").read_text()


def start_agent(world, *keys):
    """Starts the user's own ssh-agent with these key files, and names it in the world's environment."""
    path = world.runtime / "agent.socket"
    agent = world.spawn("ssh-agent", "-D", "-a", path, watch=None)
    agent.expect("Agent pid")
    world.env["SSH_AUTH_SOCK"] = str(path)
    if keys:
        world.spawn("ssh-add", *keys).finish()
    return agent


class SshHost:
    """
    A host on `network` that USER can log in to with `world.key`, which becomes a real key. It is in known_hosts, with
    its name hashed. Use it in a `with`.
    """

    def __init__(self, world, network, name=HOST, address=V4, port=22):
        self.name = name
        self.target = f"{USER}@{name}" + (f":{port}" if port != 22 else "")
        self.known_name = name if port == 22 else f"[{name}]:{port}"
        self.folder = world.root / f"sshd-{name}-{port}"
        self._world = world
        self.public_key = make_key(self.folder / "host_key")
        self.config = put(self.folder / "config", SSHD_CONFIG.format(folder=self.folder))
        self._authorized = put(self.folder / "authorized_keys")

        # ssh finds its files through the password database. Both names are the test's own user.
        own = pwd.getpwuid(os.getuid())
        put(network.etc / "passwd", f"tess:x:{own.pw_uid}:{own.pw_gid}::{world.home}:/bin/sh\n"
                                    f"{USER}:x:{own.pw_uid}:{own.pw_gid}::{self.folder}:/bin/sh\n")
        if not world.key.with_suffix(".pub").exists():
            make_key(world.key)
        self.authorize(world.key.with_suffix(".pub").read_text())
        self._make_known()

        network.zone[name] = [address]
        self._listener = network.bound((address, port))
        self._listener.listen()
        self._servers = []
        self._stop, self._stopped = socket.socketpair()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def _make_known(self):
        line = put(self.folder / "known", f"{self.known_name} {self.public_key}")
        subprocess.run(["ssh-keygen", "-q", "-H", "-f", line], check=True, capture_output=True)
        with open(self._world.home / ".ssh/known_hosts", "a") as known_hosts:
            known_hosts.write(line.read_text())

    def _serve(self):
        sshd = ["/usr/sbin/sshd", "-i", "-f", self.config, "-E", self.folder / "log"]
        command = [*map(str, self._world.entrance), *sshd]
        while self._stopped not in select.select([self._listener, self._stopped], [], [])[0]:
            with self._listener.accept()[0] as connection:
                self._servers.append(subprocess.Popen(command, stdin=connection, stdout=connection))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop.close()
        self._thread.join()
        self._stopped.close()
        for server in self._servers:
            server.kill()
            server.wait()

    @property
    def connections(self):
        return len(self._servers)

    def authorize(self, *lines):
        """From now on, only these keys get in."""
        put(self._authorized, "".join(lines))

    def repository(self, name="app.git"):
        """Makes a bare repository there, and returns its URL."""
        subprocess.run(["git", "init", "-q", "--bare", "--template=", self.folder / name], env=self._world.env,
                       check=True)
        return f"ssh://{self.target}{self.folder / name}"


class GpgKey:
    """A key in the world's ~/.gnupg, which signs and decrypts. Use it in a `with`, which ends gpg-agent."""

    def __init__(self, world, passphrase=""):
        self._world = world
        put(world.home / ".gnupg/gpg-agent.conf", "s2k-count 65536\ndisable-scdaemon\n").parent.chmod(0o700)
        world.spawn("gpg", "--batch", "--pinentry-mode=loopback", "--passphrase", passphrase, "--quick-generate-key",
                    "Tess <tess@example.org>", "future-default", "default").finish()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop_agent()

    def stop_agent(self):
        self._world.host("gpgconf --kill gpg-agent")
        path = self._world.host("gpgconf --list-dirs agent-socket").strip()
        wait_for(lambda: not os.path.exists(path), "gpg-agent to exit")
