"""Playwright drives the distribution's Chromium to a page of the run's own server, with no request."""
import os
import shutil
from pathlib import Path

import pytest

from harness import put

MODULES = Path(os.environ["AGENT_MODULES"])
SCRIPT = """
    const http = require("http");
    const { chromium } = require("playwright-core");

    const server = http.createServer((request, response) => {
        response.setHeader("Content-Type", "text/html");
        response.end(`<button onclick="this.textContent = 'clicked'">ready</button>`);
    });
    server.listen(0, async () => {
        const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
        const page = await browser.newPage();
        await page.goto(`http://${process.argv[2]}:${server.address().port}/`);
        await page.click("button");
        await page.screenshot({ path: "page.png" });
        await page.waitForTimeout(3000); // for what the browser does in the background
        console.log(await page.textContent("button"));
        await browser.close();
        server.close();
    });
"""


@pytest.fixture(autouse=True)
def machine(world, network):
    for name in "chromium", "chromium.d", "fonts":
        shutil.copytree(f"/etc/{name}", network.etc / name)
    network.add_neighbour()  # With a way out, the browser probes the network as it does on a real machine.
    (network.run / f"user/{os.getuid()}").mkdir(0o700, parents=True)
    world.env["XDG_RUNTIME_DIR"] = f"/run/user/{os.getuid()}"


def test_headless_from_the_command_line(world):
    page = put(world.project / "page.html", "<p>a page</p>")
    result = world.run("chromium", "--headless", "--no-sandbox", "--dump-dom", page, flags=["--no-ask"])
    assert "<p>a page</p>" in result.out
    assert world.unasked() <= {("net", "redirector.gvt1.com")}, result.err  # its updater, which other tools share


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_page_of_the_runs_own_server(world, host):
    put(world.project / "page.js", SCRIPT)
    result = world.run("node", "page.js", host, flags=["--no-ask", "--read", MODULES.parent],
                       env={"NODE_PATH": str(MODULES)})
    assert result.out == "clicked\n"
    assert (world.project / "page.png").read_bytes().startswith(b"\x89PNG")
    assert world.unasked() == set(), result.err
    assert "this computer only" not in result.err
