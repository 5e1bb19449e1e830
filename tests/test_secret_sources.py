"""Secrets that a command gives, outside the run: git's credential helper, gh, and the user's [source] section."""
import pytest

from harness import put
from harness.network import HOST, OTHER_HOST
from harness.tls import git_backend

TOKEN = "made-up-Hs72kQp09XvLb3Nw"
URL = f"https://{HOST}"
REMOTE = f"{URL}/owner/app.git"
NO_ASK = ["--no-ask"]
CURL = f'curl -sS -H "Authorization: Bearer $ACME_TOKEN" {URL}'
LENT = [*NO_ASK, "--secret", f"ACME_TOKEN@{HOST}"]
GIT_ERROR = 128


@pytest.fixture
def served(world, network):
    """The repository behind the project's remote."""
    world.host("git init -q --bare ~/served/owner/app.git; git add .; git commit -qm first")
    world.host(f"git remote add origin {REMOTE}")
    network.serve_https(git_backend(world.home / "served", ("tess", TOKEN)))
    return world.home / "served/owner/app.git"


def use_store(world):
    world.host("git config --global credential.helper store")
    return put(world.home / ".git-credentials", f"https://tess:{TOKEN}@{HOST}\n", 0o600)


def use_own_helper(world):
    put(world.bin / "git-credential-own", "#!/bin/sh\necho username=tess; echo password=$(cat ~/token)\n", 0o755)
    put(world.home / "token", TOKEN)
    world.host(f"git config --global credential.{URL}.helper own")


@pytest.mark.parametrize("use_helper", [use_store, use_own_helper])
def test_push_takes_one_prompt(world, served, use_helper):
    use_helper(world)
    run = world.start("sh", "-ec", "git push -q origin main; git push -q origin main:other; git fetch -q")
    request = world.request("secret", f"git@{HOST}/owner/app")
    world.allow(request, "always")

    assert run.finish().err == ""
    assert world.host("git branch --format='%(refname:short)'", cwd=served) == "main\nother\n"
    assert TOKEN not in world.sh(f"echo url={REMOTE} | git credential fill; git config --list")


def test_denial_of_a_push_to_a_new_host_is_not_followed_by_another_prompt(world, served):
    use_store(world)
    run = world.start("git", "push", "origin", "main")
    world.deny(world.request("secret", f"git@{HOST}/owner/app"))
    run.finish(GIT_ERROR)
    assert world.host("git branch", cwd=served) == ""


def test_denied_push_says_why(world, served):
    use_store(world)
    said = world.run("git", "push", "origin", "main", flags=[*NO_ASK, "--net", HOST], status=GIT_ERROR).err
    assert f"may not push to {HOST}/owner/app as you" in said
    assert world.host("git branch", cwd=served) == ""


def test_grant_for_every_host_does_not_cover_one_that_only_the_project_names(world, served):
    put(world.bin / "askpass", f"#!/bin/sh\ncase $1 in User*) echo tess;; *) echo {TOKEN};; esac\n", 0o755)
    world.env["GIT_ASKPASS"] = str(world.bin / "askpass")
    world.grant("secret-read", "git@*")
    world.grant("net", HOST)

    run = world.start("git", "ls-remote", "origin")
    world.allow(world.request("secret-read", f"git@{HOST}/owner/app"))
    run.finish()

    use_store(world)
    world.run("git", "ls-remote", "origin", flags=NO_ASK)


def test_project_has_no_say_in_the_helper(world, served):
    use_store(world)
    marker = world.home / "ran"
    world.host(f"git config credential.helper '!touch {marker} #'")
    put(world.project / ".venv/bin/git", f"#!/bin/sh\ntouch {marker}\n", 0o755)
    world.grant("secret", f"git@{HOST}")

    environment = {"PATH": f"{world.project}/.venv/bin:{world.env['PATH']}", "GIT_DIR": str(world.project / ".git")}
    world.run("/usr/bin/git", "push", "-q", "origin", "main", flags=NO_ASK, env=environment)
    assert "main" in world.host("git branch", cwd=served)
    assert not marker.exists()


def test_server_that_is_no_remote_is_named_by_a_flag(world, served):
    use_own_helper(world)
    world.host("git remote remove origin; git config --global --remove-section credential." + URL)
    world.host("git config --global credential.helper own")
    world.run("git", "push", "-q", REMOTE, "main", flags=[*NO_ASK, "--secret", f"git@{HOST}"])
    assert "main" in world.host("git branch", cwd=served)


def test_helper_without_a_login_says_so(world, served):
    use_store(world).write_text(f"https://tess:{TOKEN}@{OTHER_HOST}\n")
    world.grant("secret", f"git@{HOST}")
    said = world.run("git", "push", "origin", "main", flags=NO_ASK, status=GIT_ERROR).err
    assert "the secret git cannot be had from git credential fill" in said


def test_granted_credentials_file_serves_as_before(world, served):
    store = use_store(world)
    world.grant("read", store)
    assert TOKEN in world.sh(f"echo url={REMOTE} | git credential fill", flags=NO_ASK)


def test_gh_with_its_token_in_the_keyring(world, network):
    server = network.serve_https(names=["api.github.com"])
    put(world.home / ".config/gh/hosts.yml", "github.com:\n    user: tess\n    git_protocol: https\n")
    put(world.home / ".config/gh/config.yml", 'version: "1"\n')  # or gh 2.40 and later convert the login first

    # This stands for a gh that reads the keyring. The run starts the real one.
    put(world.bin / "gh", f'#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo {TOKEN}\n', 0o755)
    run = world.start("/usr/bin/gh", "api", "user", flags=["--net", "api.github.com"])
    world.allow(world.request("secret-read", "gh@api.github.com"))

    assert run.finish().out == "ok\n"
    assert server.requests[0].authorization == f"token {TOKEN}"


def configure(world, command):
    put(world.config / "base.ini", f"[source]\r\nCommand = ACME_TOKEN   {command}\r\n")


def test_command_runs_once_and_only_when_its_secret_is_used(world, network):
    server = network.serve_https()
    put(world.home / "entry", f"{TOKEN}\nlogin: tess\n")
    configure(world, "echo ran >> ~/count && cat ~/entry")

    stand_in = world.sh("echo $ACME_TOKEN", flags=LENT).strip()
    assert stand_in not in ("", TOKEN)
    assert not (world.home / "count").exists()

    world.sh(f"{CURL}; {CURL}", flags=LENT)
    assert [request.authorization for request in server.requests] == [f"Bearer {TOKEN}"] * 2
    assert (world.home / "count").read_text() == "ran\n"


@pytest.mark.parametrize("command, reason", [
    ("cat ~/entry && exit 3", "exited with status 3"), ("true", "printed nothing"), ("no-such-tool", "not found"),
    ("head -c 2000000 /dev/zero", "more than 1 MiB")])
def test_command_that_fails_says_so(world, network, command, reason):
    server = network.serve_https()
    put(world.home / "entry", TOKEN)
    configure(world, command)

    said = world.sh(CURL, flags=LENT)
    assert "the secret ACME_TOKEN cannot be had" in said and reason in said
    assert TOKEN not in said
    assert server.requests == []


@pytest.mark.parametrize("line", ["ACME_TOKEN = pass show acme", "command = pass", "command = A=b c",
                                  "command = ACME_TOKEN pass show acme ; head -1"])
def test_line_that_is_unclear_stops_the_run(world, line):
    profile = put(world.config / "base.ini", f"[source]\n{line}\n")
    assert f"{profile}:2: " in world.run("true", status=125).err


def test_project_cannot_name_a_command(world):
    put(world.project / ".askfirst", "[source]\ncommand = ACME_TOKEN true\n")
    assert "unknown section [source]" in world.run("true", status=125).err


def test_listing_has_names_sources_and_hosts_but_no_value(world):
    world.env["GH_TOKEN"] = TOKEN
    dotenv = put(world.project / ".env", f"DEBUG=true\nAPI_KEY={TOKEN}\n")
    npmrc = put(world.home / ".npmrc", f"//{OTHER_HOST}/:_authToken={TOKEN}\n")
    use_store(world)
    configure(world, "touch ~/ran")
    world.grant("secret-read", f"API_KEY@{HOST}")

    listed = {(row["name"], row["source"]): row["hosts"] for row in world.listing("secrets", "--agent", "tester")}
    assert listed[("GH_TOKEN", "the environment")] == ["github.com", "*.github.com"]
    assert listed[("API_KEY", str(dotenv))] == [HOST]
    assert listed[("npm", str(npmrc))] == [OTHER_HOST]
    assert listed[("git", "git credential fill")] == [f"{HOST}:443"]
    assert listed[("ACME_TOKEN", "touch ~/ran")] == []

    table = world.askfirst("secrets").out
    assert "github.com *.github.com" in table
    assert TOKEN not in table and "DEBUG" not in table
    assert not (world.home / "ran").exists()
