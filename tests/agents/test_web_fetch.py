"""Gemini CLI's web fetch looks a host up before it connects, and would refuse a placeholder with no prompt."""
import contextlib

from model import FINISHED, Model
from test_agents import MODULES, PORT, TASK, gemini

from harness import put
from harness.network import HOST


def test_new_host_asks(world, network):
    agent = gemini(str(world.project), "unused")
    (world.bin / "gemini").symlink_to(MODULES / agent.program)
    for name, text in agent.answers.items():
        put(world.home / name, text)

    with contextlib.closing(Model(network.bound(("127.0.0.1", PORT)))) as model:
        model.steps = [("web_fetch", {"prompt": f"summarise http://{HOST}/page"})]
        run = world.start("gemini", *agent.arguments, *agent.batch, TASK, agent=None, env=agent.env,
                          flags=["--net", f"127.0.0.1:{PORT}", "--read", MODULES.parent])
        request = world.request("net", HOST)
        assert HOST not in network.resolver.names
        world.allow(request)
        assert FINISHED in run.finish().out

    assert HOST in network.resolver.names
