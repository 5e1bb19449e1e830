"""A [deny] or [ask] rule that does not mean what its author meant is never silent."""
import re
import socket

import pytest

from harness import put

NO_ASK = ["--no-ask"]


@pytest.fixture(params=["profile", "project"])
def rules(request, world):
    """The path of a file of rules, in a project that has things to keep closed."""
    for name in "secrets/k", "deploy/k", "my dir/k", "config/keys/k":
        put(world.project / name, "hush")
    world.config.mkdir(parents=True)
    return world.config / "tester.ini" if request.param == "profile" else world.project / ".askfirst"


def start_with(world, rules, line, section="deny", status=0):
    """What a run says at its start."""
    rules.write_text(f"[{section}]\n{line}\n")
    return world.run("true", flags=NO_ASK, status=status).err


def read(world, name):
    return world.run("cat", name, flags=NO_ASK, status=None).out


@pytest.mark.parametrize("section", ["deny", "ask"])
def test_malformed_rule_stops_the_run(world, rules, section):
    for line, advice in [
        ("read = ./secrets, ./deploy", "one target a line"),
        ("read = ./secrets ./deploy", "one target a line"),
        ("write = secrets deploy", "one target a line"),
        ("read = secrets,later", "one target a line"),
        ("read = ~/.aws:~/.kube", "one target a line"),
        ('read = ["./secrets"]', "without brackets"),
        ("read = ./{secrets,deploy}", "without brackets"),
        ("read = “./secrets”", "straight quotes"),
        ('read = ./"my dir"', "straight quotes"),
        ("read = ./secrets;", "punctuation"),
        (r"read = .\secrets", "with /"),
        (r"read = config\keys", "with /"),
        (r"read = ./my\ dir", "backslash"),
        ("read = ~tess/code/proj/secrets", "~/NAME"),
        ("read == ./secrets", "KIND = PATH"),
        ("socket = unix:///run/made-up.sock", "not a URL"),
        ("socket = @one, @two", "one target a line"),
        ("socket = @made-up-*", "wildcards"),
        ("net = “a.example”", "curly quote"),
        ("net = https://a.example/ https://b.example/", "one target a line"),
    ]:
        [message] = start_with(world, rules, line, section, status=125).splitlines()
        assert f"{rules}:2: " in message and advice in message, line


@pytest.mark.parametrize("section", ["deny", "ask"])
def test_doubtful_rule_gets_a_note(world, rules, section):
    for line, hint in [
        ("read = ./secret", "did you mean ./secrets?"),
        ("read = ./Secrets", "did you mean ./secrets?"),
        ("write = confgi/keys", "did you mean ./config/keys?"),
        ("read = ./secrets (production)", "did you mean ./secrets?"),
        ("read = ./sec\u200brets", "did you mean ./secrets?"),
        ("read = ./hello", "did you mean ./hello.txt?"),
        ("read = ~/.shh", "did you mean ~/.ssh?"),
        ("read = .ssh", "did you mean ~/.ssh?"),
        ("read = /Users/tess/Documents", "did you mean ~/Documents?"),
        ('read = "./secrets, ./deploy"', "one target a line"),
        ("exec = git", "/bin/git?"),
        ("socket = docker", "does not exist"),
        ("socket = hello.txt", "use read or write"),
        ("net = http://a.example", "a.example:80"),
        ("net = all", "* for every host"),
        ("net = 0.0.0.0", "* for every host"),
        ("net = ::1/128", "localhost"),
    ]:
        [message] = start_with(world, rules, line, section).splitlines()
        assert f"{rules}:2: " in message and hint in message, line


def test_path_asks_for_no_device(world, rules):
    for line in "read = /dev/zero", "read = /dev/snd":
        assert "use device =" in start_with(world, rules, line, "ask")
    assert start_with(world, rules, "read = /dev/zero", "deny") == ""


def test_leading_slash_for_the_projects_top(world, rules):
    is_project = rules.name == ".askfirst"
    message = start_with(world, rules, "read = /secrets", status=125 if is_project else 0)
    assert re.search(rf"{rules}:2: .* \./", message)


def test_leading_slash_where_both_folders_exist(world):
    rules = world.project / ".askfirst"
    assert start_with(world, rules, "write = /etc") == ""
    (world.project / "etc").mkdir()
    assert re.search(rf"{rules}:2: .* \./etc", start_with(world, rules, "write = /etc"))
    assert start_with(world, rules, "write = //etc") == ""
    assert start_with(world, rules, "write = /etc\nwrite = ./etc") == ""


def test_name_that_looks_like_a_comment(world, rules):
    assert start_with(world, rules, "read = ./secrets #2") == ""
    put(world.project / "secrets #2", "hush")
    assert re.search(rf"{rules}:2: .*quotes", start_with(world, rules, "read = ./secrets #2", status=125))
    assert start_with(world, rules, 'read = "./secrets #2"') == ""
    assert read(world, "secrets #2") == ""


def test_file_rule_for_a_socket(world, rules):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(world.home / "s"))
        assert re.search(rf"{rules}:2: .*use socket = ~/s", start_with(world, rules, "read = ~/s"))
        assert start_with(world, rules, "read = ~/s\nsocket = ~/s") == ""


def test_ask_that_a_shipped_allow_lifts(world, rules):
    assert re.search(rf"{rules}:2: .*git.ini:\d+ allows", start_with(world, rules, "read = ~/.gitconfig", "ask"))
    assert start_with(world, rules, "write = ~/.gitconfig", "ask") == ""


def test_odd_names_that_exist_are_taken_as_written(world, rules):
    names = ["secrets, deploy", "secrets deploy", r"config\keys", r"my\ dir", "secrets;", '["a"]', "“a”", "~tess"]
    for name in names:
        put(world.project / name, "odd")
    assert world.run("cat", *names, flags=NO_ASK).out == "odd" * len(names)

    assert start_with(world, rules, "\n".join(f"read = {name}" for name in names)) == ""
    assert world.run("cat", *names, "secrets/k", flags=NO_ASK, status=1).out == "hush"


@pytest.mark.parametrize("name", ["later", "some day", "Smith, John", r"a\b", "app/[id]"])
def test_rule_holds_once_its_path_exists(world, rules, name):
    rules.write_text(f"[deny]\nread = ./{name}\n")
    probe = world.probe(flags=NO_ASK)
    closed = put(world.project / name / "k", "hush")
    opened = put(world.project / "other/k", "open")
    assert (probe.cat(closed), probe.cat(opened)) == ("EACCES", "open")


def test_missing_path_in_a_projects_file_gets_a_note(world):
    rules = world.project / ".askfirst"
    assert f"{rules}:2: {world.project}/later does not exist" in start_with(world, rules, "read = ./later")
    (world.project / "later").mkdir()
    assert start_with(world, rules, "read = ./later") == ""


def test_profile_may_name_what_this_computer_lacks(world):
    for name in "aws", ".nvmrc", "vault", "code/proj/.venv", "code/proj/.env.example":
        put(world.home / name)
    rules = put(world.config / "tester.ini")
    lines = ["read = ~/.aws/credentials", "read = ~/.npmrc", "read = ~/My Secrets", "read = .env", "read = ./secrets",
             "read = ~/vault", "read = ~/vaults", "read = /srv/made-up", "socket = /run/made-up.sock",
             "net = nas.", "net = localhost", "net = *", "net = bücher.example", "net = 127.0.0.0/8"]
    assert start_with(world, rules, "\n".join(lines)) == ""
    assert f"{rules}:2: " in start_with(world, rules, "read = ~/vaults")


@pytest.mark.parametrize("agent", ["aider", "claude", "codex", "copilot", "gemini", "goose", "opencode"])
def test_shipped_profiles_get_no_notes(world, agent):
    assert world.run("true", agent=agent, flags=[*NO_ASK, "--profile", "read-only"]).err == ""


def test_why_and_trust_refuse_a_malformed_rule(world):
    rules = put(world.project / ".askfirst", "[deny]\nread = ./a, ./b\n")
    assert f"{rules}:2: " in world.askfirst("why", "tester", "read", "a", status=1).err
    assert f"{rules}:2: " in world.askfirst("trust", status=1).err
