#!/usr/bin/python3
"""
What lending a secret over HTTPS costs: a download, the first event of a stream, and the start of a run.

usage: bench/secrets.py [--askfirst PATH] [--rounds N] [--megabytes N]

An unconfined curl with the real token and a confined one with its stand-in take turns against one server on loopback,
where nothing hides the lender's own work. The run has a throw-away home and daemon.
"""
import contextlib
import http.server
import random
import re
import ssl
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, throw_away_home

TOKEN = "ghp_" + "MadeUp0123" * 3 + "abcdef"
SYSTEM_ROOTS = Path("/etc/ssl/certs/ca-certificates.crt")
MEGABYTE = random.Random(1).randbytes(10**6)
EVENT = b"data: first\n\n"
PAUSE = 0.2  # seconds, between the first event and the end of its stream
STARTS = 10  # a round's
CURL = 'curl -sSfN -H "Authorization: Bearer $BENCH_TOKEN"'


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    event_sent = 0.0

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.send_error(401)
        self.send_response(200)
        if self.path == "/events":
            return self.send_events()

        megabytes = int(self.path[1:])
        self.send_header("Content-Length", str(megabytes * len(MEGABYTE)))
        self.end_headers()
        for _ in range(megabytes):
            self.wfile.write(MEGABYTE)

    def send_events(self) -> None:
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        Handler.event_sent = time.perf_counter()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(EVENT), EVENT))
        time.sleep(PAUSE)
        self.wfile.write(b"0\r\n\r\n")


@contextlib.contextmanager
def serve(certificate: Path, key: Path) -> Iterator[int]:
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=bench", "-addext", "subjectAltName=DNS:localhost", "-out", certificate,
                    "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


class Shell:
    """A shell that stays up, so that a measure holds no start of a run."""

    def __init__(self, process: subprocess.Popen[str], url: str) -> None:
        self.process, self.url = process, url

    def send(self, command: str) -> None:
        assert self.process.stdin
        print(command, "|| exit", file=self.process.stdin, flush=True)

    def read_line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline() or sys.exit("a request failed")

    def fetch(self, megabytes: int) -> tuple[float, float]:
        """The whole time, and the part after the handshake, in which curl parses its certificates."""
        self.send(f"{CURL} -o /dev/null -w '%{{time_appconnect}} %{{time_total}}\\n' {self.url}/{megabytes}")
        connected, done = map(float, self.read_line().split())
        return done, done - connected

    def first_event(self) -> float:
        """From the server's write to the client's output."""
        self.send(f"{CURL} {self.url}/events && echo done")
        self.read_line()
        delay = time.perf_counter() - Handler.event_sent
        while self.read_line() != "done\n":
            pass
        return delay


def peak_megabytes_of_lender(broker: int) -> float:
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            status = path.read_text()
            peak = re.search(r"VmHWM:\s*(\d+)", status)
            if peak and status.startswith("Name:\taskfirst-lender") and f"\nPPid:\t{broker}\n" in status:
                return int(peak[1]) * 1024 / 1e6
    sys.exit("the run has no lender")


def compare(name: str, rounds: int, measure: Callable[[int], float]) -> None:
    """`measure` takes 0 for the direct side and 1 for the lent one, and returns seconds."""
    results: list[list[float]] = [[], []]
    for number in range(rounds):
        for side in number % 2, 1 - number % 2:
            results[side].append(measure(side))

    direct, lent = (statistics.median(each) * 1e3 for each in results)
    low, middle, high = statistics.quantiles([b / a for a, b in zip(*results)])
    print(f"{name:40}{direct:9.2f}{lent:9.2f}  {middle:.2f}x ({low:.2f} to {high:.2f})")


def time_start(argv: list[str], project: Path, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(argv, cwd=project, env=environment, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    return time.perf_counter() - start


def measure_all(askfirst: str, rounds: int, megabytes: int) -> None:
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(throw_away_home())
        port = stack.enter_context(serve(home / "server.pem", home / "server.key"))
        # The direct curl parses as many certificates as the other does.
        roots = home / "roots.pem"
        roots.write_text(SYSTEM_ROOTS.read_text() + (home / "server.pem").read_text())
        project = home / "project"
        project.mkdir()
        bare = environment_in(home)
        environment = bare | {"BENCH_TOKEN": TOKEN, "SSL_CERT_FILE": str(roots)}
        run = [askfirst, "run", "--agent", "bench", "--no-ask"]
        lend = [*run, "--secret", f"BENCH_TOKEN@localhost:{port}"]
        shells = [Shell(stack.enter_context(subprocess.Popen(argv, cwd=project, env=environment, text=True,
                                                             stdin=subprocess.PIPE, stdout=subprocess.PIPE)),
                        f"https://localhost:{port}")
                  for argv in (["sh"], [*lend, "--", "sh"])]
        for shell in shells:
            shell.fetch(0)

        print(f"Medians of {rounds} rounds, in ms")
        print(f"{'':40}{'direct':>9}{'lent':>9}  ratio (quartiles)")
        compare(f"a download of {megabytes} MB", rounds, lambda side: shells[side].fetch(megabytes)[0])
        compare("the same, after its handshake", rounds, lambda side: shells[side].fetch(megabytes)[1])
        compare("a request on a new connection", rounds, lambda side: shells[side].fetch(0)[0])
        compare(f"the first event, {PAUSE * 1e3:.0f} ms before the last", rounds,
                lambda side: shells[side].first_event())
        starts = [([*run, "--", "true"], project, bare), ([*lend, "--", "true"], project, environment)]
        compare("a start with no secret, and one unused", rounds * STARTS, lambda side: time_start(*starts[side]))
        print(f"The lender's peak memory: {peak_megabytes_of_lender(shells[1].process.pid):.1f} MB")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=11, metavar="N", help="default: 11")
    parser.add_argument("--megabytes", type=int, default=200, metavar="N", help="default: 200")
    options = parser.parse_args()
    askfirst = find_askfirst(parser, options.askfirst)
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")
    measure_all(askfirst, options.rounds, options.megabytes)


if __name__ == "__main__":
    main()
