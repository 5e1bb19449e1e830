"""vitest loads a project's .env at its start. It fails where that is denied, and passes on the masked view."""
import os
from pathlib import Path

from harness import put

MODULES = Path(os.environ["AGENT_MODULES"])
TEST = """
    import { readFileSync } from "node:fs";

    test("settings", () => {
        expect(import.meta.env.VITE_API).toBe("http://localhost:3000/api");
        expect(readFileSync(".env", "utf8")).toMatch(/^STRIPE_SECRET_KEY=sk_test_(?!Hush)\\w{24}$/m);
    });
"""


def test_passes_on_a_masked_dotenv(world):
    put(world.project / ".env", "PORT=3000\nVITE_API=http://localhost:${PORT}/api\n"
                                f"STRIPE_SECRET_KEY=sk_test_{'Hush1x' * 4}\n")
    put(world.project / "settings.test.js", TEST)
    command = ["node", MODULES / "vitest/vitest.mjs", "run", "--globals"]
    flags = ["--no-ask", "--read", MODULES.parent]
    assert "EACCES" in world.run(*command, flags=flags, status=1).err

    result = world.run(*command, flags=[*flags, "--mask", ".env"], env={"NO_COLOR": "1"})
    assert "1 passed" in result.out
    assert world.unasked() == {("read", str(world.project / ".env"))}
