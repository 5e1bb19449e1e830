#!/usr/bin/python3
"""
What askfirst adds to an allowed connect, and to a stream of data, on loopback.

usage: bench/network.py [--askfirst PATH] [--rounds N]

One native and one confined client take turns against the same server, so that both meet the same noise.
The run has a throw-away home and daemon. Set ASKFIRST_LANDLOCK_ABI to measure as on an older kernel.
"""
import argparse
import contextlib
import shutil
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, throw_away_home

CONNECTS = 200  # a round's
STREAM_BYTES = 256 << 20
CHUNK_BYTES = 64 << 10
MEASURES = {"connect": "µs", "connect, non-blocking": "µs", "send": "MB/s", "sendmsg": "MB/s", "recv": "MB/s",
            "recvmsg": "MB/s"}


# The client


def time_connect(port: int, blocking: bool) -> float:
    """The median. The server accepts only after the round, so that it does not compete for a core."""
    times = []
    for _ in range(CONNECTS):
        with socket.socket() as client:
            client.setblocking(blocking)
            start = time.perf_counter()
            with contextlib.suppress(BlockingIOError):
                client.connect(("127.0.0.1", port))
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def time_stream(port: int, call: str) -> float:
    chunk = bytearray(CHUNK_BYTES)
    with socket.create_connection(("127.0.0.1", port)) as client:
        steps: dict[str, Callable[[], int]] = {
            "send": lambda: client.send(chunk),
            "sendmsg": lambda: client.sendmsg([chunk]),
            "recv": lambda: client.recv_into(chunk),
            "recvmsg": lambda: client.recvmsg_into([chunk])[0],
        }
        step, moved, start = steps[call], 0, time.perf_counter()
        while moved < STREAM_BYTES:
            size = step()
            if size == 0:
                raise ConnectionError("the server hung up")
            moved += size
        return moved / (time.perf_counter() - start) / 1e6


def obey(port: int) -> None:
    for line in sys.stdin:
        measure = line.strip()
        is_connect = measure.startswith("connect")
        print(time_connect(port, measure == "connect") if is_connect else time_stream(port, measure), flush=True)


# The server


def serve_stream(server: socket.socket, measure: str) -> None:
    chunk = bytearray(CHUNK_BYTES)
    with server.accept()[0] as connection, contextlib.suppress(ConnectionError):
        while connection.send(chunk) if measure.startswith("recv") else connection.recv_into(chunk):
            pass


def take_turn(server: socket.socket, client: subprocess.Popen[str], measure: str) -> float:
    assert client.stdin and client.stdout
    is_connect = measure.startswith("connect")
    serving = threading.Thread(target=serve_stream, args=[server, measure], daemon=True)
    if not is_connect:
        serving.start()
    print(measure, file=client.stdin, flush=True)
    answer = client.stdout.readline()
    if not answer:
        sys.exit(f"a client failed to measure '{measure}'")
    if is_connect:
        for _ in range(CONNECTS):
            server.accept()[0].close()
    else:
        serving.join()
    return float(answer)


def compare(askfirst: str, rounds: int) -> None:
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(throw_away_home())
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=2 * CONNECTS))
        port = server.getsockname()[1]
        project = home / "project"
        shutil.copytree(Path(__file__).parent, project)
        command = ["python3", Path(__file__).name, "--client", str(port)]
        confine = [askfirst, "run", "--agent", "bench", "--no-ask", "--net", f"127.0.0.1:{port}", "--"]
        clients = [stack.enter_context(subprocess.Popen(argv, cwd=project, env=environment_in(home), text=True,
                                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE))
                   for argv in (command, confine + command)]

        print(f"Medians of {rounds} rounds; streams in calls of {CHUNK_BYTES >> 10} KiB")
        print(f"{'':28}{'native':>9}{'confined':>10}  difference (quartiles)")
        for measure, unit in MEASURES.items():
            results: list[list[float]] = [[], []]
            for number in range(rounds):
                for side in number % 2, 1 - number % 2:
                    results[side].append(take_turn(server, clients[side], measure))
            report(measure, unit, *results)


def report(measure: str, unit: str, native: list[float], confined: list[float]) -> None:
    if unit == "µs":
        low, middle, high = statistics.quantiles([b - a for a, b in zip(native, confined)])
        difference = f"{middle:+.0f} µs ({low:+.0f} to {high:+.0f})"
    else:
        low, middle, high = statistics.quantiles([b / a for a, b in zip(native, confined)])
        difference = f"{middle:.2f}x ({low:.2f} to {high:.2f})"
    print(f"{measure:22}{unit:6}{statistics.median(native):9.0f}{statistics.median(confined):10.0f}  {difference}")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=15, metavar="N", help="default: 15")
    parser.add_argument("--client", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.client:
        return obey(options.client)
    askfirst = find_askfirst(parser, options.askfirst)
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")
    compare(askfirst, options.rounds)


if __name__ == "__main__":
    main()
