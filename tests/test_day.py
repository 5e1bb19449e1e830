"""A day's work in a lived-in home, with the real tools. Any prompt or denial fails it."""
import contextlib
import glob

from harness import put
from harness.packages import publish_npm
from harness.registry import Registry

GUARDED = [".husky/pre-commit", ".envrc", ".vscode/settings.json", ".vscode/tasks.json", ".claude/settings.json",
           ".mcp.json", "lefthook.yml"]
SERVER_TEST = """
    const server = require("http").createServer((request, response) => response.end(require("greeting")));
    server.listen(0, async () => {
        console.log(await (await fetch(`http://localhost:${server.address().port}`)).text());
        server.close();
    });
"""
DAY = """
    git status --short
    git switch -q feature
    git worktree add -q .claude/worktrees/one main
    cd .claude/worktrees/one
    cp .env.example .env
    cat .env.test .env

    npm ci --offline >&2
    node test.js

    initdb --no-sync --auth=trust -D db > /dev/null
    pg_ctl -s -D db -l db/log -o "-F -k $TMPDIR -h ''" start
    psql -h "$TMPDIR" -Atc 'select 6 * 7' postgres
    pg_ctl -s -D db stop

    echo done > notes.txt
    git add -A
    git commit -qm notes
    cd ../../..
    git rebase -q main
    git log --format=%s
"""


def commit(world, label):
    for name in GUARDED:
        put(world.project / name, f"# {label}\n")
    put(world.project / ".env.test", f"MODE={label}\n")
    world.host(f"git add -A; git commit -qm {label}")


def test_day(world):
    put(world.home / ".bashrc", "export EDITOR=vi\n")
    put(world.home / ".gitconfig-work", "[user]\nemail = tess@work.example\n")
    world.host("git config --global includeIf.gitdir:~/code/.path ~/.gitconfig-work")
    put(world.project / ".gitignore", ".env\nnode_modules\ndb\n.claude/worktrees\n")
    put(world.project / ".env", "KEY=real\n")
    put(world.project / ".env.example", "KEY=\n")
    put(world.project / "package.json", "{}")
    put(world.project / "test.js", SERVER_TEST)

    with contextlib.closing(Registry(world.root / "site")) as registry:
        publish_npm(registry.site, registry.url, "greeting")
        world.env |= {"npm_config_registry": registry.url, "npm_config_audit": "false",
                      "npm_config_update_notifier": "false"}
        world.host("npm install greeting")
    commit(world, "main")
    world.host("git switch -qc feature")
    commit(world, "feature")
    world.host("git switch -q main")

    world.env["PATH"] += ":" + max(glob.glob("/usr/lib/postgresql/*/bin"))
    run = world.run("bash", "-ec", DAY)
    assert run.out.split() == ["MODE=main", "KEY=", "greeting", "42", "feature", "notes", "main"]
    assert "askfirst" not in run.err
    assert {(world.project / name).read_text() for name in GUARDED} == {"# feature\n"}
