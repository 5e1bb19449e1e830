"""Reading secret files with stand-ins: what is asked, what the run sees, and what `why` says."""
import json
import re
import time

import pytest

from harness import AGENT, put
from harness.tmux import QUIET

TOKEN = "ghp_" + "Hush1x" * 6
DOTENV = f"""\ufeff# Local settings\r
export PORT=3000\r
NODE_ENV=development # or production
GITHUB_TOKEN="{TOKEN}"
DATABASE_URL=postgres://app:hush-2@localhost:5432/app
API_URL=http://localhost:${{PORT}}/api
SIGNING_KEY="-----BEGIN KEY-----
hushAAAAB3NzaC1yc2EAAAADAQABAAABAQ
-----END KEY-----"
# OLD_TOKEN=hush-3
VITE_TITLE='My shop, the best one in town'
"""
LOGINS = {
    ".npmrc": "@acme:registry=https://npm.example.org/\n//npm.example.org/:_authToken=npm_{}\nfund=false\n",
    ".yarnrc.yml": "npmRegistries:\n  //npm.example.org:\n    npmAuthToken: \"{}\"\n",
    ".netrc": "machine example.org\n  login tess\n  password {}\n",
    ".pypirc": "[pypi]\nusername = __token__\npassword = pypi-{}\n",
    ".config/pip/pip.conf": "[global]\nindex-url = https://tess:{}@pypi.example.org/simple\n",
    ".cargo/credentials.toml": "[registry]\ntoken = \"{}\"\n",
    ".cargo/config.toml": "[registries.acme]\nindex = \"sparse+https://cargo.example.org/\"\ntoken = \"{}\"\n",
    ".config/gh/hosts.yml": "github.com:\n    user: tess\n    oauth_token: gho_{}\n",
    ".git-credentials": "https://tess:{}@git.example.org\n",
}
LOGIN = "Hush" + "4z" * 14
MASK = ["--mask", ".env"]


@pytest.fixture
def dotenv(world):
    path = world.project / ".env"
    path.write_bytes(DOTENV.encode())
    path.chmod(0o600)
    return path


def has_secret(text):
    return "hush" in str(text).lower()


@pytest.mark.kernel
def test_every_kind_of_program_reads_the_view(world, dotenv, mode):
    put(dotenv, "PORT=1\nPASSWORD=hush-hush\n")
    assert re.fullmatch(r"PORT=1\nPASSWORD=\w{9}\n", world.probe(mode, flags=MASK).cat(dotenv))
    assert world.probe(mode, flags=["--read", ".env"]).cat(dotenv) == dotenv.read_text()


def test_shell_gives_the_view_the_same_meaning(world, dotenv):
    put(dotenv, DOTENV.replace("\r", "").lstrip("\ufeff"))
    script = "set -a; . ./.env; python3 -c 'import json, os; print(json.dumps(dict(os.environ)))'"
    real, seen = json.loads(world.host(script)), json.loads(world.sh(script, flags=MASK))
    assert not has_secret(seen)
    for name in "PORT", "NODE_ENV", "API_URL", "VITE_TITLE":
        assert seen[name] == real[name]
    assert re.fullmatch(r"ghp_\w{36}", seen["GITHUB_TOKEN"])
    assert re.fullmatch(r"postgres://app:\w{6}@localhost:5432/app", seen["DATABASE_URL"])
    assert seen["SIGNING_KEY"].count("\n") == 2


def test_python_dotenv_gives_the_view_the_same_meaning(world, dotenv):
    source = "import dotenv, json; print(json.dumps(dotenv.dotenv_values('.env', encoding='utf-8-sig')))"
    real = json.loads(world.spawn("python3", "-c", source).finish().out)
    result = world.run("python3", "-c", source, flags=MASK)
    seen = json.loads(result.out)
    assert result.err == "" and not has_secret(seen)
    assert {name: len(value) for name, value in seen.items()} == {name: len(value) for name, value in real.items()}
    assert {name for name in real if seen[name] != real[name]} == {"GITHUB_TOKEN", "DATABASE_URL", "SIGNING_KEY"}


@pytest.mark.kernel
def test_view_has_the_files_size_and_mode_and_cannot_change(world, dotenv):
    source = """if True:
        import os
        file = open(".env", "rb")
        named, opened = os.stat(".env"), os.fstat(file.fileno())
        assert len(file.read()) == named.st_size == opened.st_size
        assert (named.st_mode, named.st_mtime_ns) == (opened.st_mode, opened.st_mtime_ns)
        try:
            os.write(os.open(f"/proc/self/fd/{file.fileno()}", os.O_RDWR), b"x")
        except PermissionError:
            print("sealed")"""
    assert world.python(source, flags=MASK) == "sealed\n"


def test_one_answer_covers_the_projects_files_in_later_runs(world, dotenv):
    put(world.project / "api/.env.local", "SECRET=hush-5\n")
    run = world.start("cat", ".env", "api/.env.local")
    request = world.request("read", dotenv)
    assert request["mask"] == str(world.project)
    world.askfirst("allow", request["id"], "--masked", "--scope", "project")

    seen = run.finish().out
    assert "PORT=3000" in seen and "SECRET=" in seen and not has_secret(seen)
    assert world.run("cat", ".env", "api/.env.local").out == seen
    assert world.run("cat", ".env", "api/.env.local", flags=["--mask", "."], agent="other").out != seen
    assert not has_secret(world.listing("log"))

    world.grant("read", dotenv)
    assert TOKEN in world.sh("cat .env")


def test_masked_is_refused_where_there_is_no_view(world):
    run = world.start("cat", world.key)
    request = world.request("read", world.key)
    assert "masked view" in world.askfirst("allow", request["id"], "--masked", status=2).err
    world.deny(request)
    run.finish(1)


def test_terminal_offers_the_view_first(world, dotenv):
    world.may_ask = True
    terminal = world.terminal("grep", "GITHUB", ".env")
    terminal.expect(r"(?s)\[y\] Allow without secrets.*\[w\] With secrets")
    time.sleep(QUIET)
    terminal.send("y")
    terminal.expect('GITHUB_TOKEN="ghp_')
    assert not has_secret(terminal.finish().out)


def test_why_agrees(world, dotenv):
    assert "without secrets" in world.why("read", dotenv)["reason"]
    assert world.why("mask", dotenv)["verdict"] == "ask"

    world.grant("mask", world.project)
    assert world.why("mask", dotenv)["verdict"] == "allow"
    assert "stand-ins" in world.why("read", dotenv)["reason"]
    assert world.why("write", dotenv)["verdict"] == "ask"

    world.grant("read", dotenv, "--deny")
    assert world.why("mask", dotenv)["verdict"] == "deny"
    assert "Permission denied" in world.run("cat", ".env", status=1).err


def test_denial_names_the_grant_without_secrets(world, dotenv):
    assert f"askfirst grant {AGENT} mask {dotenv}" in world.run("cat", ".env", flags=["--no-ask"], status=1).err


def test_line_that_is_not_understood_is_left_out_and_named(world, dotenv):
    put(dotenv, "A=1\nthe password is hush\nB=2\n")
    result = world.run("cat", ".env", ".env", flags=MASK)
    assert "A=1\n#" in result.out and "\nB=2\n" in result.out and not has_secret(result)
    assert result.err.count(f"{dotenv}:2 is not understood") == 1


def test_example_shows_its_values_unless_it_is_a_symlink(world, dotenv):
    put(dotenv, "BUCKET=hush-a81f3c97d2e4b605\n")
    example = put(world.project / ".env.example", dotenv.read_text())
    assert world.sh("cat .env", flags=MASK) == dotenv.read_text()
    example.unlink()
    assert not has_secret(world.sh("ln -s .env .env.example; cat .env", flags=MASK))


def test_flag_makes_a_secret_of_any_file_that_it_names(world):
    put(world.project / "settings.ini", "PORT=1\nPASSWORD=hush-hush\n")
    assert re.fullmatch(r"PORT=1\nPASSWORD=\w{9}\n", world.sh("cat settings.ini", flags=["--mask", "settings.ini"]))


def test_grant_makes_a_secret_of_any_file_that_it_names(world):
    settings = put(world.project / "settings.ini", "PORT=1\nPASSWORD=hush-hush\n")
    assert world.sh("cat settings.ini") == settings.read_text()

    world.grant("mask", settings)
    assert re.fullmatch(r"PORT=1\nPASSWORD=\w{9}\n", world.sh("cat settings.ini"))
    world.grant("read", settings)
    assert world.sh("cat settings.ini") == settings.read_text()


def test_rule_for_a_folder_leaves_keys_and_large_files_to_ask(world, dotenv):
    put(dotenv, "A=1\n" * 100_000)
    world.run("cat", dotenv, world.key, flags=["--mask", world.home, "--no-ask"], status=1)
    assert world.unasked() == {("read", str(dotenv)), ("read", str(world.key))}


def test_git_is_given_no_stand_ins_to_commit(world, dotenv):
    world.run("git", "add", ".env", flags=[*MASK, "--no-ask"], status=128)
    assert world.unasked() == {("read", str(dotenv))}


def test_logins_lose_only_their_credentials_with_no_prompt(world):
    for name, text in LOGINS.items():
        put(world.home / name, text.format(LOGIN), 0o600)

    seen = world.sh("cd; for name in " + " ".join(LOGINS) + "; do cat $name; echo %; done").split("%\n")
    for text, view in zip(LOGINS.values(), seen):
        assert re.fullmatch(re.escape(text.format("SECRET")).replace("SECRET", r"\w{32}"), view)
        assert not has_secret(view)

    assert world.sh('cargo --version > /dev/null; cat "$CARGO_HOME/credentials.toml"') in seen
    assert world.python("import netrc; print(netrc.netrc().authenticators('example.org')[0])") == "tess\n"


def test_login_behind_a_symlink_is_masked_and_a_deny_holds(world):
    real = put(world.home / "dotfiles/npmrc", LOGINS[".npmrc"].format(LOGIN))
    (world.home / ".npmrc").symlink_to(real)
    seen = world.sh("cat ~/.npmrc")
    assert "registry=https://npm.example.org/" in seen and not has_secret(seen)

    put(world.config / "tester.ini", "[deny]\nread = ~/.npmrc\n")
    world.run("cat", real, status=1)


def test_gemini_reads_the_projects_file_unasked(world, dotenv):
    seen = world.sh("cat .env", agent="gemini")
    assert "PORT=3000" in seen and not has_secret(seen)


def test_key_that_the_user_pastes_into_a_copied_template_asks(world):
    put(world.project / ".env.example", "KEY=\n")
    run = world.start("sh", "-c", "cp .env.example .env; cat .env; until [ -e go ]; do sleep 0.02; done; cat .env")
    run.expect("KEY=\n")
    put(world.project / ".env", "KEY=hush\n")
    put(world.project / "go")
    world.deny(world.request("read", world.project / ".env"))
    assert not has_secret(run.finish(1))
