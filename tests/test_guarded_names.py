"""The names that the shipped lists guard, and the ordinary ones beside them that they leave alone."""
import pytest

from harness import put

NO_ASK = ["--no-ask"]
SECRETS = [".env~", "#.env#", "#.env.local#", ".env copy", ".env (copy)", ".env (1)", ".env - Copy", "Copy of .env",
           ".env-prod", ".env_old", ".env2", ".env.swp", "._.env", "prod.env", "PROD.ENV", "prod.env~", "#prod.env#",
           ".prod.env.swp", "prod.env.bak", "prod (copy).env", "prod.env copy", "docker.env.local", ".dev.vars~",
           ".dev.vars.staging", ".dev (copy).vars", ".dev copy.vars"]
ORDINARY = ["env.d.ts", "vite-env.d.ts", ".env.d.ts", ".environment", "env", "env.py", "process.env.js", "jest.env.ts",
            "import.meta.env.d.ts", "dotenv", "a.envelope", ".env.example", ".env-sample", ".env.local.template",
            "example.env", "prod.sample.env", "prod.env.example", ".dev.vars.example", "go.env", ".envrc", ".envrc~"]
RUN_LATER = [".github/mcp.json", ".github/lsp.json", ".github/copilot/settings.json", ".github/extensions/a/b.mjs",
             ".github/copilot/settings.local.json", ".agents/plugins/marketplace.json", "lefthook.yaml",
             "lefthook.toml", ".lefthook.json", "lefthook.jsonc", "lefthook-local.yml", ".lefthook-local.toml",
             ".config/lefthook.yml", ".lefthook/pre-commit/a", ".lefthook-local/pre-push/a", "mise.local.toml",
             ".mise.dev.toml", ".mise/config.toml", "mise/config.local.toml", ".config/mise.toml",
             ".config/mise/config.toml", ".config/mise/conf.d/a.toml", ".rtx.toml", "prek.toml"]
FREE = [".github/workflows/ci.yml", ".github/copilot-instructions.md", ".agents/notes.md", "lefthook.md", "mise.lock",
        "promise.toml", ".config/other.toml"]


def test_copies_of_secrets_are_guarded(world, mode):
    for name in SECRETS + ORDINARY:
        put(world.project / name, "text")
    probe = world.probe(mode, flags=NO_ASK)
    assert [name for name in SECRETS + ORDINARY if probe.cat(name) == "text"] == ORDINARY
    world.grant("read", world.project / ".env~")
    assert probe.cat(".env~") == "text"


@pytest.mark.parametrize("name", ["#.env#", "prod.env.bak"])
def test_copy_alone_seals_the_run(world, name):
    put(world.project / "deep" / name, "text")
    assert world.probe(flags=NO_ASK).cat(f"deep/{name}") == "EACCES"


def test_files_that_run_later(world):
    for name in RUN_LATER + FREE:
        put(world.project / name)
    probe = world.probe(flags=NO_ASK)
    assert [name for name in RUN_LATER + FREE if probe.attempt("append", name, "x") == "ok"] == FREE


@pytest.mark.parametrize("agent, name", [
    ("copilot", ".copilot/extensions"), ("copilot", ".copilot/pkg"), ("copilot", ".cache/copilot/pkg"),
    ("codex", ".codex/packages/standalone")])
def test_agent_asks_before_it_changes_its_own_code(world, agent, name):
    code = put(world.home / name / "main.js", "code")
    probe = world.probe(agent=agent, flags=NO_ASK)
    assert probe.cat(code) == "code"
    assert probe.attempt("append", code, "x") == "EACCES"
    assert probe.attempt("append", code.parent.with_name("state"), "x") == "ok"
