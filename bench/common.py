"""What the benchmarks share: their options, and a home and daemon to throw away."""
import argparse
import contextlib
import os
import shutil
import signal
import socket
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, usage=argparse.SUPPRESS,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--askfirst", default="askfirst", metavar="PATH", help="default: the one on PATH")
    return parser


def find_askfirst(parser: argparse.ArgumentParser, name: str) -> str:
    return os.path.abspath(shutil.which(name) or parser.error(f"cannot find {name}; name it with --askfirst"))


def stop_daemon(home: Path) -> None:
    with contextlib.suppress(FileNotFoundError, ConnectionError), socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(f"{home}/.local/state/askfirst/socket")
        credentials = daemon.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        os.kill(struct.unpack("3i", credentials)[0], signal.SIGTERM)
        daemon.recv(1)  # It ends when the daemon does.


@contextlib.contextmanager
def throw_away_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="askfirst-bench-") as name:
        try:
            yield Path(name)
        finally:
            stop_daemon(Path(name))


def environment_in(home: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name.startswith("ASKFIRST_")}
    return kept | {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "PATH": "/usr/bin:/bin"}
