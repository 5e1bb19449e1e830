"""
Kills a program at one of its steps, with programs/killer.c. A test tries a seeded sample of the steps, or all of them
if ASKFIRST_TEST_STEPS is "all". Any other value of it names the steps to try, as in "17,40".
"""
import os
import random

from .process import wait_for
from .world import AGENT, REQUEST_TIMEOUT


class Killer:
    """Kills at `step`, or not at all if that is 0."""

    def __init__(self, world, program, step):
        self.step = step
        self.steps_taken = None
        self._world, self._program = world, program
        self._report = world.root / "steps"

    def start(self, *arguments, waits_for="all", **options):
        """Starts askfirst with these arguments. A process that it leaves behind fails the test, by not ending."""
        if waits_for == "all":
            self._world.pending()  # Now the daemon will be none of those.
        return self._world.spawn("killer", self._report, self._program, self.step, waits_for, self._world.program,
                                 *arguments, **options)

    def finish(self, process):
        result = process.finish(None)
        self.steps_taken, call = map(int, self._report.read_text().split())
        print(f"{self._program}, step {self.step}, system call {call}: status {result.status}, {result.err!r}")
        assert self.step or result.status == 0, result
        return result

    def askfirst(self, *arguments, **options):
        process = self.start(*arguments, watch=None, **options)
        try:
            return self.finish(process)
        finally:
            process.close()

    def run(self, *command, flags=(), **options):
        return self.askfirst("run", "--agent", AGENT, "--no-ask", *flags, "--", *command, **options)

    def run_allowing(self, *command, flags=()):
        """Allows whatever the run asks for, and returns the targets of those answers that came in time."""
        self._world.may_ask = True
        process = self.start("run", "--agent", AGENT, "--timeout", REQUEST_TIMEOUT, *flags, "--", *command)
        allowed = []
        while process.status is None:
            wait_for(lambda: self._world.pending() or process.status is not None, "a request, or the end")
            for request in self._world.pending():
                if self._world.askfirst("allow", request["id"], status=None).status == 0:
                    allowed.append(request["target"])

        self.finish(process)
        process.close()
        self._world.wait_until_settled()
        return allowed


def killers(world, program, sample=6):
    """The first one spares the program, and counts its steps. Each has to be used before the next is taken."""
    counter = Killer(world, program, 0)
    yield counter
    assert counter.steps_taken > 0, f"{program} was never started"

    steps = range(1, counter.steps_taken + 1)
    wanted = os.environ.get("ASKFIRST_TEST_STEPS")
    if not wanted:
        # One step from each stretch, so that no phase is left out.
        pick = random.Random(program)
        steps = sorted({steps[int((part + pick.random()) * len(steps) / sample)] for part in range(sample)})
    elif wanted != "all":
        steps = map(int, wanted.split(","))

    for step in steps:
        yield Killer(world, program, step)
