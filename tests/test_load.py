"""Many runs, many threads and many requests. The figures are those of docs/limits.md."""
from collections import Counter

from harness import TAXES, wait_for

WAITING = 256
UNANSWERED = 256
LISTED_DENIALS = 1024

FLOOD = """
    numbers, outcomes = iter(range(10000)), []
    def create():
        for number in numbers:
            outcomes.append(attempt(lambda: open(os.path.expanduser(f"~/new{number}"), "w").close()))
    threads = [background(create) for _ in range(300)]
"""


def flood(python, until):
    python(FLOOD)
    for done in [*range(500, until, 500), until]:  # Each step gets the harness's patience anew.
        python(f"while len(outcomes) < {done}: time.sleep(0.05)")


def assert_another_run_is_served(world):
    other = world.start("cat", world.taxes, agent="other")
    [request] = wait_for(lambda: [entry for entry in world.pending() if entry["agent"] == "other"], "its request")
    world.allow(request)
    assert other.finish().out == TAXES


def test_fifty_runs_each_get_their_own_answer(world):
    world.may_ask = True
    runs = [world.start("sh", "-c", f"echo {n} > made{n}; exec cat {world.taxes}") for n in range(50)]
    requests = world.requests(50)
    run_of = {run["pid"]: run["id"] for run in world.listing("ps")}
    allowed = {run_of[run.pid] for run in runs[::2]}
    for request in requests:
        (world.allow if request["run"] in allowed else world.deny)(request, "run")
    assert [run.finish(n % 2).out for n, run in enumerate(runs)] == [TAXES, ""] * 25
    assert [(world.project / f"made{n}").read_text() for n in range(50)] == [f"{n}\n" for n in range(50)]
    world.askfirst("log", "--verify")


def test_thousand_threads_wait_for_one_answer(world):
    python = world.interpreter()
    python.begin(f"""
        def work(number):
            with open({str(world.taxes)!r}) as source, open(f"copy{{number}}", "w") as copy:
                copy.write(source.read())
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
        threading.stack_size(256 << 10)
        threads = [background(work, number) for number in range(1000)]""")
    request = world.request("read", world.documents)
    assert python.reply() == "ok"
    assert python("open('hello.txt').read()") == "hello\n"
    world.allow(request)
    assert python("{wait() for wait in threads}") == {"ok"}
    assert [path.read_text() for path in world.project.glob("copy*")] == [TAXES] * 1000


def test_ten_thousand_requests_bury_nobody(world):
    world.may_ask = True
    python = world.interpreter()
    flood(python, until=10000 - WAITING)
    assert python("set(outcomes)") == {"EACCES"}
    waiting = world.pending()
    assert len(waiting) == WAITING
    assert_another_run_is_served(world)

    world.allow(waiting[0])
    python("while 'ok' not in outcomes: time.sleep(0.05)")
    assert [str(path) for path in world.home.glob("new*")] == [waiting[0]["target"]]
    assert len(python.finish().err.splitlines()) < 50
    world.wait_until_settled()
    assert Counter(entry["event"] for entry in world.listing("log"))["denial"] < LISTED_DENIALS + 10


def test_requests_that_nobody_answers_do_not_flood_the_log(world):
    world.may_ask = True
    python = world.interpreter(timeout=1)
    flood(python, until=10000)
    assert python("[wait() for wait in threads] and (len(outcomes), set(outcomes))") == (10000, {"EACCES"})
    assert Counter(entry["event"] for entry in world.listing("log"))["request"] <= WAITING + UNANSWERED
    assert_another_run_is_served(world)
