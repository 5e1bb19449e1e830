"""What the shipped profiles open and keep closed. scripts/check-agents tries them with real agents."""
import os
import shlex

import pytest

from harness import TAXES, put, snapshot

NO_ASK = ["--no-ask"]
SFTP_SERVER = "/usr/lib/openssh/sftp-server"

# agent: its login in home, a host, its variable
AGENTS = {
    "claude": (".claude/.credentials.json", "api.anthropic.com", "ANTHROPIC_API_KEY"),
    "codex": (".codex/auth.json", "auth.openai.com", "OPENAI_API_KEY"),
    "gemini": (".gemini/oauth_creds.json", "generativelanguage.googleapis.com", "GEMINI_API_KEY"),
    "opencode": (".local/share/opencode/auth.json", "opencode.ai", "OPENCODE_API_KEY"),
    "aider": (".aider/oauth-keys.env", "openrouter.ai", "OPENROUTER_API_KEY"),
    "copilot": (".copilot/config.json", "api.githubcopilot.com", "COPILOT_GITHUB_TOKEN"),
    "goose": (".config/goose/secrets.yaml", "api.openai.com", "OPENAI_API_KEY"),
}


@pytest.mark.parametrize("agent", AGENTS)
def test_agent_gets_its_own_state_host_and_key(world, agent):
    login, host, variable = AGENTS[agent]
    seen = world.sh(f'cd; mkdir -p "$(dirname {login})"; echo "${variable},$GH_TOKEN" > {login}; '
                    f'read line < {login}; echo $line',
                    agent=agent, env={variable: "own", "GH_TOKEN": "foreign"})
    assert seen.startswith("own,") and "foreign" not in seen
    assert [world.why("net", f"{host}:443", agent=name)["verdict"] for name in (agent, "other")] == ["allow", "ask"]

    logins = {name: put(world.home / facts[0], name) for name, facts in AGENTS.items()}
    probe = world.probe(agent=agent, flags=[*NO_ASK, "--read", world.home])
    assert [name for name, path in logins.items() if probe.cat(path) == name] == [agent]


def test_agent_asks_before_it_changes_its_own_hooks(world):
    settings = put(world.home / ".claude/settings.json", "{}")
    run = world.start("sh", "-ec", "cd ~/.claude; cat settings.json > copy; echo hooks > settings.json", agent="claude")
    request = world.request("write", settings)
    assert settings.read_text() == "{}"
    world.allow(request)
    run.finish()
    assert settings.read_text() == "hooks\n"


def test_toolchains_in_home_run_and_cannot_be_changed(world):
    tools = [put(world.home / folder / "tool", "#!/bin/sh\necho ran\n", 0o755) for folder in [
        ".nvm/versions/node/v22/bin", ".pyenv/shims", ".cargo/bin", ".rustup/toolchains/stable/bin", "go/bin",
        ".sdkman/candidates/java/21/bin", ".local/share/mise/shims"]]
    assert world.sh("; ".join(map(str, tools))) == "ran\n" * len(tools)
    probe = world.probe(flags=NO_ASK)
    assert {probe.attempt("append", tool, "x") for tool in tools} == {"EACCES"}


def test_folders_that_are_named_after_the_user(world):
    for kind, path in ("socket", f"/tmp/tmux-{os.getuid()}/default"), ("write", f"/tmp/cc-socks-{os.getuid()}"):
        assert [world.why(kind, path, agent=name)["verdict"] for name in ("claude", "other")] == ["deny", "ask"]
    assert "java.ini" in world.why("write", f"/tmp/hsperfdata_{world.host('id -un').strip()}")["origin"]


def test_read_only(world, mode):
    calls = [("append", "hello.txt", "x"), ("append", "new", "x"), ("mkdir", "folder", 0o755),
             ("chmod", "hello.txt", 0o600), ("truncate", "hello.txt", 1), ("symlink", "hello.txt", "soft"),
             ("link", "hello.txt", "hard"), ("rename", "hello.txt", "moved"), ("unlink", ".git/HEAD")]
    world.grant("write", world.home)
    before = snapshot(world.project)
    probe = world.probe(mode, flags=["--profile", "read-only"])
    assert probe.cat("hello.txt") == "hello\n"
    assert {probe.attempt(*call) for call in calls} == {"EACCES"}
    assert probe.attempt("rename", world.project, world.home / "moved") == "EACCES"
    assert snapshot(world.project) == before

    probe = world.probe(mode)
    assert {probe.attempt(*call) for call in calls} == {"ok"}


def test_read_only_covers_a_linked_worktrees_repository(world):
    world.host("git add .; git commit -qm first; git worktree add -q ../linked")
    linked = world.project.with_name("linked")
    world.run("git", "branch", "new", cwd=linked, flags=[*NO_ASK, "--profile", "read-only"], status=128)
    world.run("git", "branch", "new", cwd=linked)


def test_sftp_server_under_read_only(world):
    upload, downloads = put(world.root / "upload", "uploaded"), world.root / "downloads"
    downloads.mkdir()

    def sftp(*flags):
        server = shlex.join(map(str, [world.program, "run", *NO_ASK, *flags, "--", SFTP_SERVER]))
        client = world.spawn("sftp", "-b", "-", "-D", server)
        client.send(f"lcd {downloads}\nls\nget hello.txt\n-get {world.taxes}\n-put {upload}\n-mkdir d\n-rm hello.txt\n")
        return client.finish()

    before = snapshot(world.project)
    assert "\nhello.txt" in sftp("--profile", "read-only").out
    assert {path.name: path.read_text() for path in downloads.iterdir()} == {"hello.txt": "hello\n"}
    assert snapshot(world.project) == before

    sftp("--read", world.documents)
    assert (downloads / "taxes.txt").read_text() == TAXES
    assert sorted(path.name for path in world.project.iterdir()) == [".git", "d", "upload"]


def test_removing_home_from_make_test_changes_nothing_outside_the_project(world):
    def outside():
        own = ("code/proj", ".local/state", ".cache")
        return {name: facts[:1] + facts[2:] for name, facts in snapshot(world.home).items() if not name.startswith(own)}

    put(world.home / ".bashrc", "# mine\n")
    before = outside()
    # `rm` stops at a folder that it cannot list, so the second run may read everything.
    for flags in [], ["--read", world.home]:
        put(world.project / "Makefile", "test:\n\tsh test.sh\n")
        put(world.project / "test.sh", f"set -e; test ~ = {world.home}; rm -rf ~\n")
        # Watching for requests takes a command in the project, which the run removes.
        assert "Permission denied" in world.run("make", "test", flags=[*NO_ASK, *flags], status=2, watch=None).err
        assert outside() == before
    assert not (world.project / "hello.txt").exists()
    world.project.mkdir(exist_ok=True)
