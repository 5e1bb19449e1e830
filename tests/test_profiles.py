"""How profiles are found, combined and read."""
import re

import pytest

from harness import AGENT, KEY, TAXES, put

NO_ASK = ["--no-ask"]
DOCUMENTS = "[allow]\nread = ~/Documents\n"
SIBLING = "[allow]\nread = ~/code/lib\n"


def reads(world, *flags, **options):
    """What a new run gets from ~/Documents and from the sibling project."""
    probe = world.probe(flags=[*NO_ASK, *flags], **options)
    found = probe.cat(world.taxes), probe.cat(world.sibling / "hello.txt")
    probe.finish()
    return found


def refusal(world, *flags):
    result = world.run("touch", "ran", flags=flags, status=125)
    assert not (world.project / "ran").exists()
    [line] = result.err.splitlines()
    return line


def test_an_agent_gets_the_profile_of_its_name(world):
    put(world.config / "tester.ini", DOCUMENTS)
    assert reads(world) == (TAXES, "EACCES")
    assert reads(world, agent="other") == ("EACCES", "EACCES")


@pytest.mark.parametrize("command, gets_profile", [
    (["cat"], True), (["/usr/bin/cat"], True), (["./cat"], False), (["env", "cat"], False)], ids=str)
def test_the_command_picks_the_profile_unless_a_run_could_have_made_it(world, command, gets_profile):
    put(world.config / "cat.ini", DOCUMENTS)
    put(world.config / "env.ini", DOCUMENTS)
    world.host("cp /usr/bin/cat .")
    result = world.run(*command, world.taxes, agent=None, flags=NO_ASK, status=None)
    assert result.out == (TAXES if gets_profile else "")


def test_profile_flag_repeats(world):
    put(world.config / "one.ini", DOCUMENTS)
    put(world.config / "two.ini", SIBLING)
    assert reads(world, "--profile", "two") == ("EACCES", "hello\n")
    assert reads(world, "--profile", "one", "--profile", "two") == (TAXES, "hello\n")


@pytest.mark.parametrize("name", ["no-such-profile", "../askfirst/one"])
def test_unknown_profile(world, name):
    put(world.config / "one.ini", DOCUMENTS)
    assert name in refusal(world, "--profile", name)


def test_files_of_one_name_add_up_unless_one_replaces(world):
    env = {"XDG_CONFIG_DIRS": f"{world.root}/missing:{world.root}/xdg", "XDG_CONFIG_HOME": f"{world.home}/mine"}
    put(world.root / "xdg/askfirst/tester.ini", DOCUMENTS)
    own = put(world.home / "mine/askfirst/tester.ini", SIBLING)
    assert reads(world, env=env) == (TAXES, "hello\n")
    own.write_text(SIBLING + "[profile]\nreplace = true\n")
    assert reads(world, env=env) == ("EACCES", "hello\n")


def test_user_changes_a_shipped_profile(world):
    def verdicts():
        return [world.why("net", host, agent="claude")["verdict"] for host in ("api.anthropic.com:443", "a.example")]

    assert verdicts() == ["allow", "ask"]
    own = put(world.config / "claude.ini", "[allow]\nnet = a.example\n")
    assert verdicts() == ["allow", "allow"]
    own.write_text("[profile]\nreplace = true\n" + own.read_text())
    assert verdicts() == ["ask", "allow"]


def test_includes_nest_and_may_meet_again(world):
    put(world.config / "tester.ini", "[profile]\ninclude = left\ninclude = right\ninclude = git\n")
    put(world.config / "left.ini", "[profile]\ninclude = common\n")
    put(world.config / "right.ini", "[profile]\ninclude = common\n" + SIBLING)
    put(world.config / "common.ini", DOCUMENTS)
    assert reads(world) == (TAXES, "hello\n")


def test_include_cycle(world):
    put(world.config / "tester.ini", "[profile]\ninclude = other\n")
    other = put(world.config / "other.ini", "[profile]\n\ninclude = tester\n")
    assert f"{other}:3" in refusal(world)


def test_deny_beats_ask_and_ask_beats_allow(world):
    asked, denied = (put(world.documents / name, name) for name in ("asked", "denied"))
    put(world.config / "tester.ini", f"{DOCUMENTS}[ask]\nread = {asked}\nread = {denied}\n[deny]\nread = {denied}\n")
    probe = world.probe()
    assert (probe.cat(world.taxes), probe.cat(denied)) == (TAXES, "EACCES")
    probe.begin("cat", asked)
    world.allow(world.request("read", asked))
    assert probe.reply().text == "asked"


def test_only_an_allow_that_names_a_secret_opens_it(world):
    profile = put(world.config / "tester.ini", f"[allow]\nread = {world.key.parent.parent}\n")
    assert world.probe(flags=NO_ASK).cat(world.key) == "EACCES"
    profile.write_text(f"[allow]\nread = {world.key}\n")
    assert world.probe().cat(world.key) == KEY


def test_write_does_not_give_exec(world):
    tool = put(world.home / "tools/hello", "#!/bin/sh\necho hi\n", 0o755)
    profile = put(world.config / "tester.ini", "[allow]\nwrite = ~/tools\n")
    world.run("env", tool, flags=NO_ASK, status=126)
    profile.write_text("[allow]\nexec = ~/tools\n")
    assert world.run("env", tool).out == "hi\n"


def test_profile_that_is_a_symlink_into_the_project_is_protected(world):
    real = put(world.project / "dotfiles/other.ini")
    assert world.probe().attempt("append", real, "#\n") == "ok"
    world.config.mkdir(parents=True)
    (world.config / "other.ini").symlink_to(real)
    probe = world.probe()
    assert probe.attempt("append", real, DOCUMENTS) == probe.attempt("rename", "dotfiles", "old") == "EACCES"


def test_cache_variables(world):
    put(world.config / "tester.ini", "[cache]\nvariable = MY_CACHE\nvariable = MY_FLAGS=--cache=\n")
    folder, flags = world.sh('mkdir -p "$MY_CACHE"; touch "$MY_CACHE/x"; echo "$MY_CACHE" "$MY_FLAGS"').split()
    assert folder.startswith(f"{world.home}/.cache/askfirst/")
    assert flags.startswith(f"--cache={world.home}/.cache/askfirst/")


def test_why_names_the_file_and_line(world):
    profile = put(world.config / "tester.ini", "[allow]\nread = ~/a\n[ask]\nread = ~/b\n[deny]\nread = ~/c\n"
                                               "[quiet]\nread = ~/d\n")
    for name, verdict, line in ("a", "allow", 2), ("b", "ask", 4), ("c", "deny", 6), ("d", "deny", 8):
        assert re.match(rf"{verdict}: .*{profile}:{line}\b", world.askfirst("why", AGENT, "read", f"~/{name}").out)


# The same reader takes profiles and a project's file.

@pytest.fixture(params=["profile", "project"])
def rules(request, world):
    world.config.mkdir(parents=True)
    return world.config / "tester.ini" if request.param == "profile" else world.project / ".askfirst"


def test_spellings_mean_what_their_writer_meant(world, rules):
    put(world.project / "my files/a")
    assert world.why("read", "my files/a")["verdict"] == "allow"
    for text in ["[deny]\r\nread = my files\r\n", "\ufeff[deny]\nread = my files", "[DENY]\nRead = my files\n",
                 '[deny]\nread = "my files"\n', "[deny] \n  read = ./my files \t\n", "[deny]\nread = my files/\n",
                 "[deny]\nread = " + "./" * 1000 + "my files\n", "[deny] # " + "x" * 9000 + "\nread = 'my files'\n"]:
        rules.write_bytes(text.encode())
        answer = world.why("read", "my files/a")
        assert (answer["verdict"], answer["origin"]) == ("deny", f"{rules}:2"), text


@pytest.mark.parametrize("text, line, suggestion", [
    ("[deny]\nraed = a\n", 2, "read"),
    ("\n[dney]\nread = a\n", "[23]", "deny"),
    ("[deny]\n\nread a\n", 3, "key = value"),
    ("read = a\n", 1, r"\[\w+\]"),
    ("[deny]\nread =\n", 2, ""),
    ("[deny]\nnet = a.example:port\n", 2, "port"),
])
def test_mistake_stops_the_run(world, rules, text, line, suggestion):
    rules.write_text(text)
    assert re.search(rf"{rules}:{line}: .*{suggestion}", refusal(world))


def test_size_limit(world, rules):
    rules.write_text("#" * (256 * 1024 - 1) + "\n")
    assert world.sh("echo ran") == "ran\n"
    rules.write_text("#" * 256 * 1024 + "\n")
    assert re.search(rf"{rules}.*256", refusal(world))
