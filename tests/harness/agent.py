"""A program that starts commands as a coding agent does: each in a shell, with pipes of its own."""
import json

from .process import Result
from .world import AGENT, put

SOURCE = """if True:
    import json, subprocess, sys
    for argv in json.loads(sys.argv[1]):
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        print(json.dumps([done.returncode, done.stdout, done.stderr]), flush=True)
"""


def make_agent(world, rules=""):
    """Gives the world's agent a profile that tells its commands apart."""
    put(world.config / f"{AGENT}.ini", f"[profile]\ncommands = true\n{rules}")


def agent_running(*commands):
    """The command line of such an agent. A command is a script, or a list of arguments."""
    lines = [["sh", "-c", each] if isinstance(each, str) else list(map(str, each)) for each in commands]
    return ["python3", "-c", SOURCE, json.dumps(lines)]


def results(run):
    """Waits for that agent's end, and returns what each of its commands gave."""
    return [Result(*json.loads(line)) for line in run.finish().out.splitlines()]
