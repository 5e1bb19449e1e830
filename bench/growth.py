#!/usr/bin/python3
"""
How CPU time and peak memory grow with ten times the work. It exits 1 if either grows clearly faster than that.

usage: bench/growth.py [--askfirst PATH] [--rounds N] [--only TEXT]

The figures are the sums for askfirst's own processes: the broker, its helpers, the daemon, and a command such as undo.
Each is the least of its rounds. A ratio far below 10 means that fixed costs outweigh the work.
"""
import base64
import contextlib
import getpass
import hashlib
import http.server
import socketserver
import ssl
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator

from common import find_askfirst, new_parser, throw_away_home
from growth_meter import Cost, Meter

FACTOR = 10
WORST_RATIO = 15  # Quadratic work would give 100.
ALLOW_ALL = r"""askfirst pending --json | grep -Po '"id": ?"\K\w+' | xargs -rn1 askfirst allow"""

Case = Callable[[Meter, int], Cost]
CASES: list[tuple[str, int, Case]] = []


def case(name: str, size: int) -> Callable[[Case], Case]:
    def add(measure: Case) -> Case:
        CASES.append((name, size, measure))
        return measure
    return add


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"the work was not done: expected {wanted!r}, and found {found!r}")


def made_up(number: int) -> str:
    return hashlib.sha256(b"%d" % number).hexdigest()[:32]


def allow_waiting(count: int) -> str:
    """A script that waits for so many requests, and allows them."""
    waiting = f"until [ $(askfirst pending --json | wc -l) -ge {count} ]; do sleep 0.5; done"
    return f"timeout 60 sh -c '{waiting}'; {ALLOW_ALL}"


@contextlib.contextmanager
def serving(server: socketserver.TCPServer) -> Iterator[int]:
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


# Secrets


def put_dotenv(meter: Meter, count: int) -> str:
    text = "PORT=3000\n" + "".join(f"KEY_{number}={made_up(number)}\n" for number in range(count))
    meter.put("project/.env", text)
    return text


@case(".env lines, read masked", 500)
def read_dotenv(meter: Meter, count: int) -> Cost:
    put_dotenv(meter, count)
    return meter.run("grep -q PORT .env", "--no-ask", "--mask", ".")


@case(".env lines, edited masked", 500)
def edit_dotenv(meter: Meter, count: int) -> Cost:
    text = put_dotenv(meter, count)
    cost = meter.run("sed -i s/PORT=3000/PORT=4000/ .env", "--timeout=60", "--mask=.", meanwhile=allow_waiting(1))
    expect(meter.shell("cat .env"), text.replace("PORT=3000", "PORT=4000"))
    return cost


class Answering(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_response(200 if self.headers["Authorization"] == f"Bearer {made_up(0)}" else 401)
        self.send_header("Content-Length", "0")
        self.end_headers()


def lend(meter: Meter, secrets: int, requests: int, curl_options: str = "") -> Cost:
    meter.shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench "
                "-addext subjectAltName=DNS:localhost -out ~/server.pem -keyout ~/server.key")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(meter.home / "server.pem", meter.home / "server.key")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Answering)
    server.socket = context.wrap_socket(server.socket, server_side=True)

    with serving(server) as port:
        meter.environment["SSL_CERT_FILE"] = str(meter.home / "server.pem")
        meter.environment |= {f"TOKEN_{number}": made_up(number) for number in range(secrets)}
        flags = [f"--secret=TOKEN_{number}@localhost:{port}" for number in range(secrets)]
        return meter.run(f'curl -sSf --fail-early {curl_options} -H "Authorization: Bearer $TOKEN_0" '
                         f"'https://localhost:{port}/[1-{requests}]'", "--no-ask", *flags)


@case("bound secrets, with 10 connections", 100)
def bind_secrets(meter: Meter, count: int) -> Cost:
    return lend(meter, count, 10, "-H 'Connection: close'")


@case("requests through the lender", 500)
def lend_often(meter: Meter, count: int) -> Cost:
    return lend(meter, 1, count)


@case("known_hosts lines, with one login", 2000)
def log_in(meter: Meter, count: int) -> Cost:
    meter.shell("cd; mkdir .ssh; for key in host_key .ssh/id_ed25519; do ssh-keygen -qt ed25519 -N '' -f $key; done")
    config = meter.put("sshd_config", f"HostKey {meter.home}/host_key\nStrictModes no\nUsePAM no\n"
                                      f"AuthorizedKeysFile {meter.home}/.ssh/id_ed25519.pub\n")

    class Daemon(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            subprocess.run(["/usr/sbin/sshd", "-iqf", config], stdin=self.request, stdout=self.request)

    with serving(socketserver.TCPServer(("127.0.0.1", 0), Daemon)) as port:
        own_key = (meter.home / "host_key.pub").read_text()
        start = base64.b64decode(own_key.split()[1])[:-32]
        keys = [base64.b64encode(start + made_up(number).encode()).decode() for number in range(count)]
        others = "".join(f"host{number}.example.org ssh-ed25519 {key}\n" for number, key in enumerate(keys))
        meter.put(".ssh/known_hosts", f"{others}[localhost]:{port} {own_key}")
        meter.shell("ssh-keygen -qHf ~/.ssh/known_hosts")
        meter.shell(f"askfirst grant bench ssh {getpass.getuser()}@localhost:{port}")
        return meter.run(f"ssh -F none -o UserKnownHostsFile=$HOME/.ssh/known_hosts -p {port} localhost true")


# Guards


def commit(ref: str, files: dict[str, str]) -> str:
    """In the language of git fast-import."""
    changes = "".join(f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())
    return f"commit {ref}\ncommitter Tess <tess@example.org> 0 +0000\ndata 0\n{changes}\n"


def check_out(meter: Meter, commits: str, files: int) -> Cost:
    meter.shell("git fast-import --quiet; git pack-refs --all; git checkout -q plain",
                commit("refs/heads/plain", {"file": ""}) + commits)
    cost = meter.run("git checkout -q $(git rev-list --max-parents=0 guarded)")
    expect(len(list(meter.project.glob("**/.envrc"))), files)
    return cost


@case("guarded files in one checkout", 20)
def check_out_many(meter: Meter, count: int) -> Cost:
    files = {f"{number}/.envrc": f"# {number}\n" for number in range(count)}
    return check_out(meter, commit("refs/heads/guarded", files), count)


@case("new guarded files in one command", 20)
def draft_many(meter: Meter, count: int) -> Cost:
    meter.shell(f"mkdir $(seq {count})")
    script = f"for n in $(seq {count}); do echo new > $n/.envrc; done; grep -q new {count}/.envrc"
    # On a busy computer the command pauses, and what it has written by then is a prompt of its own.
    allowing = f"for _ in $(seq 100); do [ ! -e {count}/.envrc ] || break; sleep 0.5; {ALLOW_ALL}; done"
    cost = meter.run(script, "--timeout=60", meanwhile=allowing)
    expect(len(list(meter.project.glob("*/.envrc"))), count)
    return cost


@case("commits behind a guarded file", 1000)
def check_out_oldest(meter: Meter, count: int) -> Cost:
    return check_out(meter, "".join(commit("refs/heads/guarded", {".envrc": f"# {n}\n"}) for n in range(count)), 1)


@case("branches beside a guarded file", 500)
def check_out_among_refs(meter: Meter, count: int) -> Cost:
    others = "".join(commit(f"refs/heads/other{number}", {".envrc": f"# {number}\n"}) for number in range(count))
    return check_out(meter, others + commit("refs/heads/guarded", {".envrc": "#\n"}), 1)


# Undo


def run_commands(meter: Meter, count: int) -> Cost:
    meter.put(".config/askfirst/bench.ini", "[profile]\ncommands = true\n")
    agent = ("import os\n"
             f"for number in range({count}):\n"
             "    print(number, file=open('file', 'w'))\n"
             "    os.waitpid(os.posix_spawn('/bin/true', ['true'], os.environ), 0)\n"
             "print(flush=True); input()")
    cost = meter.run(f'exec python3 -Sc "{agent}"')
    expect(len(meter.shell("askfirst checkpoints --json").splitlines()) >= count, True)
    return cost


def change_files(meter: Meter, count: int) -> Cost:
    for number in range(count):
        meter.put(f"project/{number // 100}/{number}", f"{number}\n")
    return meter.run("for file in */*; do echo more >> $file; done")


def after(preparation: Case, arguments: str) -> Case:
    def measure(meter: Meter, count: int) -> Cost:
        preparation(meter, count)
        return meter.command(arguments)
    return measure


CASES += [
    ("commands, each with a checkpoint", 200, run_commands),
    ("checkpoints, listed", 200, after(run_commands, "checkpoints")),
    ("checkpoints, rewound", 200, after(run_commands, "rewind 1")),
    ("files, changed in a run", 1000, change_files),
    ("files, undone", 1000, after(change_files, "undo")),
    ("files, in changes --diff", 100, after(change_files, "changes --diff")),
]


@case("journal records for one file, undone", 5000)
def undo_many_records(meter: Meter, count: int) -> Cost:
    meter.put("project/file", "")
    meter.run(f"python3 -Sc 'import os\nfor n in range({count // 2}): os.utime(\"file\", (n, n))'")
    return meter.command("undo")


# Requests, the log and caches


@case("waiting requests", 25)
def wait_together(meter: Meter, count: int) -> Cost:
    for number in range(count):
        meter.put(f"folder{number}/file", "")
    return meter.run("for file in ~/folder*/file; do : < $file & done; wait", "--timeout=120",
                     meanwhile=allow_waiting(count))


def seal_entries(meter: Meter, count: int) -> Cost:
    """Each lent request is an entry."""
    meter.shell("askfirst log --encrypt --key ~/log.key")
    cost = lend(meter, 1, count)
    expect(len(meter.shell("askfirst log --key ~/log.key --event secret --json").splitlines()), count)
    return cost


CASES += [
    ("sealed log entries, written", 500, seal_entries),
    ("sealed log entries, read", 500, after(seal_entries, "log --key ~/log.key")),
]


@case("cache entries, mirrored", 2000)
def mirror_cache(meter: Meter, count: int) -> Cost:
    for number in range(count):
        part = "index-v5" if number % 2 else "content-v2"
        meter.put(f".npm/_cacache/{part}/{made_up(number)[:2]}/{number}", f"{number}\n")
    meter.put(".local/bin/npm", "#!/bin/sh\n").chmod(0o755)
    return meter.run(f"npm ci; [ $(ls $npm_config_cache/_cacache/*/* | grep -cx '[0-9]\\+') = {count} ]")


def least_cost(askfirst: str, measure: Case, size: int, rounds: int) -> Cost:
    costs = []
    for _ in range(rounds):
        with throw_away_home() as home:
            costs.append(measure(Meter(askfirst, home), size))
    return Cost(min(cost.seconds for cost in costs), min(cost.megabytes for cost in costs))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=2, metavar="N", help="default: 2")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose name has this text")
    options = parser.parse_args()
    askfirst = find_askfirst(parser, options.askfirst)
    chosen = [row for row in CASES if options.only in row[0]]
    if options.rounds < 1 or not chosen:
        parser.error("it needs at least one round and one row")

    too_steep = []
    print(f"{'':38}{'1x':>7}{'CPU ms':>9}{'at 10x':>8}{'ratio':>7}{'peak MB':>10}{'at 10x':>8}{'ratio':>7}")
    for name, size, measure in chosen:
        usual, large = (least_cost(askfirst, measure, each, options.rounds) for each in (size, size * FACTOR))
        time_ratio, memory_ratio = large.seconds / usual.seconds, large.megabytes / usual.megabytes
        print(f"{name:38}{size:7,}{usual.seconds * 1e3:9.0f}{large.seconds * 1e3:8.0f}{time_ratio:7.1f}"
              f"{usual.megabytes:10.1f}{large.megabytes:8.1f}{memory_ratio:7.1f}", flush=True)
        if max(time_ratio, memory_ratio) > WORST_RATIO:
            too_steep.append(name)

    if too_steep:
        sys.exit("grows faster than the work: " + "; ".join(too_steep))


if __name__ == "__main__":
    main()
