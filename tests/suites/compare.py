"""
Runs other projects' test suites unconfined and under `askfirst run --no-ask`, and names the tests that pass only
unconfined. Each run has a home of its own, and a network that holds nothing but loopback. See scripts/check-suites.
"""
import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness import World, put  # noqa: E402

CPYTHON_SUITES = ["test_os", "test_socket", "test_ssl", "test_subprocess"]
SUITES = [*CPYTHON_SUITES, "libuv"]
LIMIT = 1800  # seconds, for one suite
PASSED, SKIPPED, FAILED = "passed", "skipped", "failed"

# The capabilities that bring loopback up are dropped before the suite starts.
ON_LOOPBACK = ["unshare", "--map-current-user", "--keep-caps", "--net", "sh", "-ec",
               'ip link set lo up; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"', "sh"]


def execute(world, command, is_confined):
    """Returns all that the command printed."""
    if is_confined:
        command = [world.program, "run", "--no-ask", "--", *command]
    temporary = world.root / "tmp"
    temporary.mkdir()
    output = world.project / "output"
    with open(output, "wb") as log:
        subprocess.run([*ON_LOOPBACK, "timeout", str(LIMIT), *command], stdin=subprocess.DEVNULL, stdout=log,
                       stderr=log, cwd=world.project, env=world.env | {"TMPDIR": str(temporary)})
    return output.read_text(errors="replace")


def run_cpython(world, suite, is_confined):
    runner = shutil.copy(Path(__file__).with_name("run_unittests.py"), world.project)
    report = put(world.project / "report")
    output = execute(world, ["/usr/bin/python3", runner, f"test.{suite}", report], is_confined)
    return dict(line.rsplit(maxsplit=1) for line in report.read_text().splitlines()), output


def run_libuv(world, folder, pattern, is_confined):
    shutil.copytree(folder / "src/test/fixtures", world.project / "test/fixtures", symlinks=True)
    program = shutil.copy(folder / "build/uv_run_tests_a", world.project)
    listed = subprocess.run([program, "--list"], capture_output=True, text=True, check=True).stdout
    names = [line.split()[0] for line in listed.splitlines() if re.search(pattern, line.split()[0])]
    output = execute(world, ["sh", "-c", 'for name; do "$0" "$name"; done', program, *names], is_confined)

    results = {}
    for failed, name, skipped in re.findall(r"^(not )?ok \d+ - (\S+)( # SKIP)?", output, re.MULTILINE):
        results[name] = FAILED if failed else SKIPPED if skipped else PASSED
    return results, output


def run_suite(options, suite, is_confined):
    """Maps each test's name to its result."""
    nothing = options.logs / "no-programs"
    nothing.mkdir(parents=True, exist_ok=True)
    with World(Path(os.environ["ASKFIRST_PREFIX"]).resolve(), nothing) as world:
        if suite == "libuv":
            results, output = run_libuv(world, options.libuv, options.libuv_tests, is_confined)
        else:
            results, output = run_cpython(world, suite, is_confined)

    (options.logs / f"{suite}-{'confined' if is_confined else 'unconfined'}.log").write_text(output)
    return results


def compare(options, suite):
    """Whether each test that passes unconfined passes confined."""
    unconfined, confined = run_suite(options, suite, False), run_suite(options, suite, True)
    passing = [name for name, result in unconfined.items() if result == PASSED]
    lost = [name for name in passing if confined.get(name) != PASSED]

    print(f"{suite}: {len(passing)} of {len(unconfined)} pass unconfined, and {len(passing) - len(lost)} of those "
          "confined", flush=True)
    for name in lost:
        print(f"  {confined.get(name, 'not run')}: {name}", flush=True)
    return bool(passing) and not lost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libuv", type=Path, required=True, help="holds libuv's src and build")
    parser.add_argument("--libuv-tests", default="", metavar="REGEX", help="only those of libuv's tests")
    parser.add_argument("--logs", type=Path, required=True, help="gets each run's output")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="of " + ", ".join(SUITES))
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"unknown suite {min(unknown)}")

    results = [compare(options, suite) for suite in options.suites or SUITES]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
