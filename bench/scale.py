#!/usr/bin/python3
"""
How askfirst's cost grows with grants, runs and calls; what it uses when idle; and how fast a prompt is.

usage: bench/scale.py [--askfirst PATH]

The runs have a throw-away home and daemon. The notification is timed against dunst, on a private bus and X server.
"""
import contextlib
import ctypes
import os
import pty
import statistics
import subprocess
import time
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, stop_daemon, throw_away_home
from start import store_grants

OPEN_LOOP = """if True:
    import os, sys, time
    for line in sys.stdin:
        start = time.perf_counter()
        for _ in range(int(line)):
            os.close(os.open(sys.argv[1], os.O_RDONLY))
        print((time.perf_counter() - start) / int(line) * 1e6, flush=True)"""
ASKER = """if True:
    import sys, time
    for line in sys.stdin:
        print("asking", time.time(), flush=True)
        open(line.strip()).close()
        print("resumed", time.time(), flush=True)"""


class Bench:
    def __init__(self, askfirst: str, home: Path, stack: contextlib.ExitStack) -> None:
        self.home, self.stack, self.askfirst = home, stack, askfirst
        self.run = [askfirst, "run", "--agent", "bench"]
        self.environment = environment_in(home)
        self.project = home / "project"
        self.project.mkdir()
        (self.project / "file").touch()

    def start(self, *argv: str) -> subprocess.Popen[str]:
        process = self.stack.enter_context(subprocess.Popen(argv, cwd=self.project, env=self.environment, text=True,
                                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                                            stderr=subprocess.DEVNULL))
        self.stack.callback(process.terminate)
        return process

    def output(self, *argv: str) -> str:
        return subprocess.check_output(argv, cwd=self.project, env=self.environment, text=True)

    def looper(self) -> subprocess.Popen[str]:
        process = self.start(*self.run, "--no-ask", "--seal", "python3", "-c", OPEN_LOOP, "file")
        loop(process, 100)
        return process


def tell(process: subprocess.Popen[str], line: object) -> None:
    print(line, file=process.stdin, flush=True)


def hear(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    return process.stdout.readline()


def loop(process: subprocess.Popen[str], count: int) -> float:
    tell(process, count)
    return float(hear(process))


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def cpu_ms(pid: int) -> float:
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value) * 1000


def decisions(bench: Bench) -> None:
    for grants in 10, 10_000:
        bench.output(*bench.run, "true")
        stop_daemon(bench.home)
        store_grants(bench.home, "bench", grants)
        looper = bench.looper()
        each = statistics.median(loop(looper, 5000) for _ in range(9))
        print(f"with {grants:,} grants: a sealed open takes {each:.1f} µs", flush=True)
        looper.communicate()
        bench.output(bench.askfirst, "revoke", "--agent", "bench")
    stop_daemon(bench.home)


def crowds(bench: Bench) -> None:
    for count in 1, 50:
        runs = [bench.looper() for _ in range(count)]
        start = time.perf_counter()
        for run in runs:
            tell(run, 100_000 // count)
        for run in runs:
            hear(run)
        print(f"{count} run(s) at once: {time.perf_counter() - start:.2f} s for 100,000 sealed opens", flush=True)
        for run in runs:
            run.communicate()


def footprint(bench: Bench) -> None:
    stop_daemon(bench.home)
    daemon = bench.start(str(Path(bench.askfirst).parent.parent / "libexec/askfirst/askfirstd"))
    time.sleep(0.5)
    broker = bench.looper()
    loop(broker, 1_000_000)
    time.sleep(1)  # for the log to be written
    before = [cpu_ms(process.pid) for process in (broker, daemon)]
    time.sleep(3)
    for name, process, used in zip(("broker", "daemon"), (broker, daemon), before):
        print(f"{name} after a million calls: {resident_mb(process.pid):.1f} MB resident;"
              f" {cpu_ms(process.pid) - used:.1f} ms of CPU in 3 idle seconds", flush=True)


def closed_files(bench: Bench, name: str) -> list[Path]:
    files = [bench.home / f"{name}-{number}" for number in range(9)]
    for file in files:
        file.touch()
    return files


def terminal_prompt(bench: Bench) -> None:
    def read_past(word: bytes) -> bytes:
        text = b""
        while word not in text or (word != b"Deny" and not text.endswith(b"\n")):
            text += os.read(master, 4096)
        return text

    master, slave = pty.openpty()
    run = subprocess.Popen(["setsid", "--ctty", *bench.run, "python3", "-c", ASKER], cwd=bench.project,
                           env=bench.environment, stdin=slave, stdout=slave, stderr=slave)
    shown, resumed = [], []
    for file in closed_files(bench, "terminal"):
        os.write(master, f"{file}\n".encode())
        text = read_past(b"Deny")
        now = time.time()
        time.sleep(0.6)
        pressed = time.time()
        os.write(master, b"y")
        text += read_past(b"resumed")
        shown.append(now - float(text.split(b"asking ")[1].split()[0]))
        resumed.append(float(text.split(b"resumed ")[1].split()[0]) - pressed)
    run.terminate()
    run.wait()
    print(f"terminal: {statistics.median(shown) * 1000:.1f} ms to the prompt,"
          f" {statistics.median(resumed) * 1000:.1f} ms from the key to the resumed call", flush=True)


def notification(bench: Bench) -> None:
    bench.environment["DISPLAY"] = ":" + hear(bench.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp")).strip()
    bench.environment["DBUS_SESSION_BUS_ADDRESS"] = hear(bench.start("dbus-daemon", "--session", "--nofork",
                                                                     "--print-address")).strip()
    dunst = bench.start("stdbuf", "-oL", "dunst", "-print")
    time.sleep(1)
    run = bench.start(*bench.run, "python3", "-c", ASKER)
    shown = []
    for file in closed_files(bench, "desktop"):
        tell(run, file)
        asked = float(hear(run).split()[1])
        while "summary:" not in hear(dunst):
            pass
        shown.append(time.time() - asked)
        bench.output(bench.askfirst, "grant", "bench", "read", str(file))
        hear(run)
        time.sleep(0.2)
    print(f"notification: {statistics.median(shown) * 1000:.1f} ms until dunst has it", flush=True)


def main() -> None:
    parser = new_parser(__doc__)
    options = parser.parse_args()
    askfirst = find_askfirst(parser, options.askfirst)
    with contextlib.ExitStack() as stack:
        bench = Bench(os.path.realpath(askfirst), stack.enter_context(throw_away_home()), stack)
        for measure in decisions, crowds, footprint, terminal_prompt, notification:
            measure(bench)


if __name__ == "__main__":
    main()
