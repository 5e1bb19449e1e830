"""Which variables reach a run, and how the user learns of the others."""
import re

import pytest

from harness import put

SECRETS = {"GITHUB_TOKEN": "hush-1", "AWS_SECRET_ACCESS_KEY": "hush-2", "DATABASE_URL": "postgres://me:hush-3@db/app"}
PLAIN = {"EDITOR": "vi", "KEYBOARD": "us", "API_URL": "https://example.org/a"}


def environment(world, **options):
    return dict(entry.split("=", 1) for entry in world.run("env", "-0", env=SECRETS | PLAIN, **options).out[:-1]
                .split("\0"))


def names(text):
    return set(re.findall(r"\w+", str(text)))


def test_secrets_are_withheld_and_named(world):
    inside = environment(world)
    assert inside.items() >= PLAIN.items()
    assert "hush" not in str(inside)
    assert names(inside["ASKFIRST_WITHHELD"]) == set(SECRETS)


def test_stand_ins_keep_their_shape_and_last(world):
    given = {"GH_TOKEN": "ghp_" + "Hush1" * 7, "HTTPS_PROXY": "http://me:hush%402@proxy.example:3128",
             "OPTIONS": "-v --db=postgres://me:hush@db/app", "SERVICE_CREDENTIALS": str(world.key), "NO_TOKEN": ""}
    first, second = (dict(line.split("=", 1) for line in world.run("env", env=given).out.splitlines()) for _ in "12")
    assert re.fullmatch(r"ghp_[A-Za-z0-9]{35}", first["GH_TOKEN"])
    assert re.fullmatch(r"http://me:[\w%]{8}@proxy.example:3128", first["HTTPS_PROXY"])
    assert "hush" not in str(first).lower()
    assert set(given) - set(first) == {"OPTIONS", "SERVICE_CREDENTIALS"}
    assert first["GH_TOKEN"] == second["GH_TOKEN"] != world.sh("printf $GH_TOKEN", env=given, agent="other")


def test_no_stand_in_hides_a_login_that_would_work(world):
    script = "echo ${GITHUB_TOKEN+token} ${AWS_SECRET_ACCESS_KEY+aws}"
    assert world.sh(script, env=SECRETS) == "token\n"
    assert world.sh(script, env=SECRETS, agent="copilot") == "\n"
    put(world.config / "tester.ini", "[profile]\nno-stand-in = A B\n")
    assert "tester.ini:2: 'A B' is no variable's name" in world.run("true", status=125).err


def test_run_names_them_once_and_when_they_change(world):
    assert names(world.run("true", env=SECRETS).err) >= set(SECRETS)
    assert world.run("true", env=SECRETS).err == ""
    assert "NEW_TOKEN" in world.run("true", env=SECRETS | {"NEW_TOKEN": "hush-4"}).err


def test_flag_and_profile_pass_them_on(world):
    put(world.config / "tester.ini", "[allow]\nenv = AWS_*\n")
    inside = environment(world, flags=["--env", "GITHUB_TOKEN"])
    changed = {name for name in SECRETS if inside.get(name) != SECRETS[name]}
    assert changed == names(inside["ASKFIRST_WITHHELD"]) == {"DATABASE_URL"}
    assert inside["AWS_SECRET_ACCESS_KEY"] == "hush-2"


def test_profile_sets_what_the_user_has_not(world):
    put(world.config / "tester.ini", "[profile]\nset = EDITOR=ed\nset = FLAGS=a=b c\n")
    assert environment(world).items() >= {"EDITOR": "vi", "FLAGS": "a=b c"}.items()
    put(world.config / "tester.ini", "[profile]\nset = FLAGS\n")
    assert "tester.ini:2: write set = NAME=VALUE" in world.run("true", status=125).err


def test_ps_shows_names_and_no_values(world):
    world.probe(env=SECRETS | PLAIN)
    [run] = world.listing("ps")
    assert names(run["withheld"]) == set(SECRETS)
    assert "hush" not in str(run) + str(world.listing("log"))


def test_why(world):
    profile = put(world.config / "tester.ini", "[allow]\nenv = AWS_*\n")
    answers = {name: world.why("env", name, env=SECRETS | PLAIN) for name in [*SECRETS, "EDITOR"]}
    assert {name: answer["verdict"] for name, answer in answers.items()} == {
        "GITHUB_TOKEN": "deny", "DATABASE_URL": "deny", "AWS_SECRET_ACCESS_KEY": "allow", "EDITOR": "allow"}
    assert f"{profile}:2" in answers["AWS_SECRET_ACCESS_KEY"]["reason"]
    assert "hush" not in str(answers)


def git_settings(*pairs):
    numbered = {f"GIT_CONFIG_{part}_{number}": text for number, pair in enumerate(pairs)
                for part, text in zip(["KEY", "VALUE"], pair)}
    return numbered | {"GIT_CONFIG_COUNT": str(len(pairs))}


@pytest.mark.parametrize("secret", [
    ("url.https://me:hush@example.org/.insteadof", "https://example.org/"),
    ("url.https://hush@example.org/.insteadof", "https://example.org/"),
    ("http.proxy", "http://me:hush@example.org"), ("http.extraheader", "Authorization: Basic hush"),
    ("sendemail.smtppassword", "hush"), ("credential.helper", "!echo password=hush")])
def test_gits_numbered_settings_are_withheld_in_pairs(world, secret):
    given = git_settings(("a.first", "1"), secret, ("credential.helper", "cache"), ("a.last", "git@example.org:a"))
    script = "git config --list --show-scope | grep ^command | cut -f2; env | grep -c hush || echo $ASKFIRST_WITHHELD"
    assert world.sh(script, env=given).splitlines() == [
        "a.first=1", "credential.helper=cache", "a.last=git@example.org:a", "0", "GIT_CONFIG_KEY_1 GIT_CONFIG_VALUE_1"]
    assert "hush" in world.sh("git config --list", env=given, flags=["--env", "GIT_CONFIG_KEY_1"])


def test_settings_about_secrets_are_no_secrets(world):
    harmless = {"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "GEMINI_DEFAULT_AUTH_TYPE": "oauth-personal",
                "TIKTOKEN_CACHE_DIR": "cache", "HF_TOKEN_PATH": "/data/token", "DISABLE_AUTH": "true",
                "CLAUDE_CODE_API_KEY_HELPER_TTL_MS": "60000", "VAULT_AUTH_METHOD": "oidc"}
    secret = {"USE_TOKEN": "hush-1", "KEY_FILE": "-----BEGIN hush", "TOKEN_TYPE": "Bearer hush", "PIN_PASSWORD": "1234"}
    lines = world.run("env", env=harmless | secret).out.splitlines()
    inside = dict(line.split("=", 1) for line in lines)
    assert inside.items() >= harmless.items()
    assert names(inside["ASKFIRST_WITHHELD"]) == set(secret)
