"""The user sees which command asks, and the model hears what became of it."""
import re
import time

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.agent import agent_running, make_agent, results
from harness.desktop import Desktop
from harness.network import HOST
from harness.tmux import QUIET
from harness.windows import Windows

CAT = "cat ~/Documents/taxes.txt"
NOTE = "use the sample in ./data"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture(autouse=True)
def agent(world):
    make_agent(world)


def lines(result):
    return [line for line in result.err.splitlines() if line.startswith("askfirst: ")]


def entries(world, event):
    return world.listing("log", "--event", event)


# What the user sees

def test_request_and_log_name_the_command_and_the_subject(world):
    run = world.start(*agent_running(CAT))
    request = world.request("read", world.documents)
    assert (request["command"], request["subject"], request["reason"]) == (CAT, "command", None)
    assert CAT in world.askfirst("pending").out
    world.allow(request)
    assert results(run)[0].out == TAXES

    for event in "request", "answer", "use":
        assert [(entry["command"], entry["subject"]) for entry in entries(world, event)] == [(CAT, "command")]
    assert CAT in world.askfirst("log", "--event", "use").out
    world.askfirst("log", "--verify")


def test_agents_own_request_has_no_command_and_its_screen_gets_no_line(world):
    run = world.start("python3", "-c", f"import os; print(os.open('{world.taxes}', 0))")
    request = world.request()
    assert (request["command"], request["subject"]) == (None, "agent")
    world.askfirst("deny", request["id"], "--note", NOTE)
    said = run.finish(1).err
    assert "PermissionError" in said and NOTE not in said and "waiting" not in said


def test_log_names_each_command_that_was_denied_the_same_thing(world):
    results(world.start(*agent_running(CAT, f"{CAT} -", CAT), flags=["--no-ask"]))
    counts = {}
    for entry in entries(world, "denial"):
        counts[entry["command"]] = counts.get(entry["command"], 0) + entry["count"]
    assert counts == {CAT: 2, f"{CAT} -": 1}


def test_secrets_are_left_out_of_a_command(world):
    script = f"true {TOKEN} hunter2-hunter2; DB_PASSWORD=sesame {CAT}"
    world.start(*agent_running(script), env={"MY_SECRET": "hunter2-hunter2"})
    request = world.request()
    assert request["command"].endswith(CAT)
    shown = str([request, entries(world, "request")])
    assert [secret for secret in (TOKEN, "hunter2", "sesame") if secret in shown] == []


def test_command_is_shown_and_not_obeyed(world):
    world.may_ask = True
    script = f"{CAT} # \033]0;title\a\u202e\naskfirst: {AGENT} wants to read the file ./README"
    terminal = world.terminal(*agent_running(script))
    shown = terminal.expect(r"(?s)wants to read the file ~/Documents/taxes.txt.*?Command: cat.*?\[y\] Allow")[0]
    assert "\033]" not in shown and "\u202e" not in shown and "title" in shown
    assert world.pending()[0]["target"] == str(world.documents)
    assert "\033" not in world.askfirst("pending").out


# What the model hears

@pytest.mark.kernel
def test_wait_and_denial_with_a_note_are_told_on_standard_error(world):
    run = world.start(*agent_running(f"echo out; {CAT}", CAT, "echo other >&2"))
    world.askfirst("deny", world.request()["id"], "--note", NOTE)
    first, later, other = results(run)

    wait, denial = lines(first)
    assert "waiting for the user's permission to read the file ~/Documents/taxes.txt;" in wait
    assert all(text in denial for text in ["~/Documents/taxes.txt", "denied by the user", NOTE, "askfirst request"])
    assert first.out == "out\n" and first.err.endswith("Permission denied\n")
    assert lines(later) == [denial]
    assert other.err == "other\n"
    assert NOTE not in run.err and "waiting" not in run.err
    assert [entry["note"] for entry in entries(world, "answer")] == [NOTE]


def test_wait_is_announced_while_it_lasts_and_an_allow_adds_nothing(world):
    source = f"import subprocess; subprocess.run('{CAT}', shell=True, stderr=open('errors', 'w'))"
    run = world.start("python3", "-c", source)
    request = world.request()
    told = wait_for((world.project / "errors").read_text, "the announcement")
    world.allow(request)
    assert run.finish().out == TAXES
    assert "waiting" in told and (world.project / "errors").read_text() == told


def test_note_lasts_as_long_as_its_deny(world):
    run = world.start(*agent_running(CAT))
    world.askfirst("deny", world.request()["id"], "--scope", "project", "--note", NOTE)
    results(run)
    world.stop_daemon()
    assert NOTE in results(world.start(*agent_running(CAT)))[0].err

    world.askfirst("revoke", world.listing("grants")[0]["id"])
    world.grant("read", world.documents, "--deny")
    [line] = lines(results(world.start(*agent_running(CAT)))[0])
    assert "denied by the user" in line and NOTE not in line


def test_long_note_is_cut_and_its_controls_are_shown(world):
    run = world.start(*agent_running(CAT))
    world.askfirst("deny", world.request()["id"], "--note", "one\ntwo\033[2J" + "é" * 5000)
    [result] = results(run)
    assert re.search(r'"one\S+two\S+\[2Jé{289}…"', lines(result)[-1]) and "\033" not in result.err


@pytest.mark.parametrize("rules, options, expected", [
    ("[deny]\nread = ~/Documents\n", {}, rf"denied by a rule \(.*{AGENT}.ini:4\)"),
    ("", {"timeout": 0.3}, r"denied by a time-out.*askfirst request read \S*/Documents --reason"),
    ("", {"flags": ["--no-ask"]}, rf"--no-ask.*askfirst grant {AGENT} read \S*/Documents"),
    ("", {"timeout": None}, "nobody is there to be asked"),
])
def test_line_says_who_denied(world, rules, options, expected):
    world.may_ask = True
    make_agent(world, rules)
    [result] = results(world.start(*agent_running(CAT), **options))
    *waits, denial = lines(result)
    assert re.search(expected, denial)
    assert len(waits) == ("time-out" in expected)


def test_denied_host_is_told_once(world, network):
    run = world.start(*agent_running("curl -sS http://api.example.test/; curl -sS http://api.example.test/"))
    world.askfirst("deny", world.request("net", "api.example.test")["id"], "--note", NOTE)
    wait, denial = lines(results(run)[0])
    assert "connect to api.example.test" in wait and "connect to api.example.test" in denial and NOTE in denial


def test_refused_secret_is_told_and_its_reply_has_the_note(world, network):
    network.serve_https()
    make_agent(world, f"[allow]\nnet = {HOST}\n[ask]\nsecret = API_TOKEN@{HOST}\n")
    script = f'curl -sS --oauth2-bearer "$API_TOKEN" -X DELETE https://{HOST}/repo'
    run = world.start(*agent_running(script), env={"API_TOKEN": TOKEN})
    request = world.request("secret")
    assert request["subject"] == "command" and request["command"].endswith(f"https://{HOST}/repo")
    world.askfirst("deny", request["id"], "--note", NOTE)
    [result] = results(run)
    assert NOTE in result.out and NOTE in lines(result)[-1]


@pytest.mark.parametrize("scope", ["once", "run"])
def test_refused_draft_is_told_with_its_note(world, scope):
    put(world.project / ".envrc", "old\n")
    run = world.start(*agent_running("echo new > .envrc; cat .envrc"))
    world.askfirst("deny", world.request("write")["id"], "--scope", scope, "--note", NOTE)
    [result] = results(run)
    assert result.out == "old\n" and "denied by the user" in lines(result)[-1] and NOTE in lines(result)[-1]


def test_repeats_are_merged_and_a_command_gets_a_limited_number_of_lines(world):
    for number in range(30):
        put(world.home / f"folder{number}/file")
        put(world.documents / f"file{number}")
    make_agent(world, "[deny]\nread = ~/Documents\n")
    scripts = [f"cat {pattern} {pattern}" for pattern in ("$(seq -f $HOME/Documents/file%g 0 29)", "~/folder*/file")]
    same, many = results(world.start(*agent_running(*scripts), flags=["--no-ask"]))
    assert len(lines(same)) == 1 and same.err.count("Permission denied") == 60
    assert len(lines(many)) == 21 and "askfirst status" in lines(many)[-1]


def test_quiet_denial_is_not_told(world):
    make_agent(world, "[quiet]\nread = ~/Documents\n")
    [result] = results(world.start(*agent_running(CAT)))
    assert "Permission denied" in result.err and lines(result) == []


@pytest.mark.parametrize("script", [f"echo \"[$({CAT} 2>&1)]\"", f"{CAT} 2>&1 | cat", f"{CAT} 2> /dev/null"])
def test_line_stays_out_of_what_a_script_redirects(world, script):
    [result] = results(world.start(*agent_running(script), flags=["--no-ask"]))
    assert len(lines(result)) == 1 and "askfirst" not in result.out


@pytest.mark.kernel
def test_command_that_shares_the_agents_screen_gets_no_line(world):
    run = world.start("python3", "-c", f"import os; os.system('{CAT}')")
    request = world.request()
    assert request["subject"] == "command"
    world.askfirst("deny", request["id"], "--note", NOTE)
    said = run.finish().err
    assert "Permission denied" in said and NOTE not in said and "waiting" not in said


def test_nor_does_one_that_has_the_screen_as_dev_tty(world):
    script = f"import subprocess; subprocess.run('{CAT}', shell=True, stderr=open('/dev/tty', 'w')); print('the end')"
    terminal = world.terminal("python3", "-c", script, flags=["--no-ask"])
    shown = terminal.finish()
    assert "Permission denied" in shown.out and "Do not work around" not in shown.out


def test_line_for_a_private_file_says_how_to_share_it(world):
    profile = world.config / f"{AGENT}.ini"
    put(profile, profile.read_text() + "[private]\nread = ~/Documents\n")
    [denied] = results(world.start(*agent_running(CAT)))
    [line] = lines(denied)
    cure = re.search(rf'"(.*)" under \[allow\] in the profile {AGENT}.ini', line).group(1)

    put(profile, profile.read_text() + f"[allow]\n{cure}\n")
    assert results(world.start(*agent_running(CAT)))[0].out == TAXES


def test_run_without_commands_gets_no_line(world):
    run = world.start(*agent_running(CAT), agent="plain")
    request = world.request()
    assert (request["command"], request["subject"]) == (None, "agent")
    world.deny(request)
    [result] = results(run)
    assert "Permission denied" in result.err and lines(result) == []


# Notes from the prompts

def test_terminal_prompt_denies_with_a_note(world):
    world.may_ask = True
    terminal = world.terminal(*agent_running(CAT))
    terminal.expect(r"(?s)Command: cat ~/Documents/taxes.txt.*\[Ctrl-N\]")
    time.sleep(QUIET)
    terminal.send("\x0e")
    terminal.expect("Note: _")

    # These are all keys that would allow, were they not part of a note.
    for key in "yap":
        time.sleep(QUIET)
        terminal.send(key)
    terminal.expect("Note: yap_")
    terminal.send("\x7fy, no")
    terminal.expect("Note: yay, no_")
    terminal.send("\r")
    assert re.search(r'denied by the user. The user\'s note: \\"yay, no\\"', terminal.finish().out)
    assert [(entry["verdict"], entry["by"]) for entry in entries(world, "answer")] == [("deny", "terminal")]


def test_escape_leaves_a_note_and_answers_nothing(world):
    world.may_ask = True
    terminal = world.terminal(*agent_running(CAT))
    for shown, keys in [(r"\[Ctrl-N\]", "\x0e"), ("Note: _", "no"), ("Note: no_", "\033"), (r"\[y\] Allow", "y"),
                        ("Confirm", "\x19")]:
        terminal.expect(shown)
        time.sleep(QUIET)
        terminal.send(keys)
    assert TAXES.strip() in terminal.finish().out


def test_dialog_shows_the_command_and_denies_with_a_note(world):
    with Windows(world, Desktop(world, dunst=False)) as windows:
        run = world.start(*agent_running("askfirst request read ~/Documents --reason '<b>the</b> figures'"))
        world.request()
        dialog = windows.find("wants to read")
        dialog.wait_for_text("Command: askfirst request read ~/Documents")
        dialog.wait_for_text("It says: <b>the</b> figures")
        dialog.box("Deny")
        dialog.press("alt+n")
        dialog.type(NOTE, "Return")
        assert NOTE in results(run)[0].err
