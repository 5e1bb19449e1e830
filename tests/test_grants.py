"""Whom a grant is for, how long it lasts, and how it ends."""
import shutil

import pytest

from harness import AGENT, KEY, TAXES, put, wait_for


def can_read(world, path=None, **options):
    result = world.run("cat", path or world.taxes, flags=["--no-ask"], status=None, **options)
    assert result.status == 0 or "Permission denied" in result.err
    return result.status == 0


def answered(world, answer, scope):
    """A live run whose request for ~/Documents has been answered."""
    probe = world.probe()
    probe.begin("cat", world.taxes)
    answer(world.request("read", world.documents), scope)
    assert probe.reply().outcome == ("ok" if answer == world.allow else "EACCES")
    return probe


@pytest.mark.parametrize("scope, next_run, other_project", [
    (None, False, False), ("once", False, False), ("run", False, False), ("project", True, False),
    ("always", True, True),
])
def test_scope_of_an_allow(world, scope, next_run, other_project):
    probe = answered(world, world.allow, scope)
    assert probe.cat(world.taxes) == TAXES
    [grant] = world.listing("grants")
    assert (grant["scope"], grant["verdict"]) == (scope or "run", "allow")

    assert can_read(world) == next_run
    assert can_read(world, cwd=world.sibling) == other_project
    assert not can_read(world, agent="other")
    probe.finish()
    wait_for(lambda: len(world.listing("grants")) == next_run, "the run's own grants to go")


@pytest.mark.parametrize("scope, next_run, other_project", [
    (None, "ask", "ask"), ("project", "deny", "ask"), ("always", "deny", "deny"),
])
def test_scope_of_a_deny(world, scope, next_run, other_project):
    answered(world, world.deny, scope).finish()
    for project, expected in (world.project, next_run), (world.sibling, other_project):
        run = world.start("cat", world.taxes, cwd=project)
        if expected == "ask":
            world.allow(world.request())
        assert run.finish(None).out == (TAXES if expected == "ask" else "")


def test_once_runs_out_within_the_run(world):
    probe = answered(world, world.allow, "once")
    wait_for(lambda: not world.listing("grants"), "the grant to expire")
    probe.begin("cat", world.taxes)
    world.allow(world.request("read", world.documents))
    assert probe.reply().text == TAXES


def test_timed_grant_expires_in_a_live_run(world):
    probe = world.probe(flags=["--no-ask"])
    world.grant("read", world.documents, "--for", "3s")
    assert probe.cat(world.taxes) == TAXES
    wait_for(lambda: not world.listing("grants"), "the grant to expire")
    assert probe.cat(world.taxes) == "EACCES"
    assert not can_read(world)


@pytest.mark.kernel
@pytest.mark.parametrize("folder", ["project", "documents"])
def test_ask_that_a_grant_lifted_at_launch_comes_back_when_that_ends(world, mode, folder):
    file = put(getattr(world, folder) / "private.txt", "private")
    put(world.config / f"{AGENT}.ini", f"[allow]\nread = ~/Documents\n[ask]\nread = {file}\n")
    grant = world.grant("read", file, "--for", "1h")
    probe = world.probe(mode, flags=["--no-ask"])
    assert probe.cat(file) == "private"

    world.askfirst("revoke", grant)
    assert probe.cat(file) == "EACCES"
    assert (probe.cat("hello.txt"), probe.cat(world.taxes)) == ("hello\n", TAXES)


def test_grant_holds_for_its_agent_and_project_only(world):
    world.grant("read", world.documents, "--project", world.project)
    assert can_read(world)
    assert can_read(world, cwd=put(world.project / "src/a.c").parent)
    assert not can_read(world, agent="other")
    assert not can_read(world, cwd=world.sibling)
    assert not can_read(world, cwd=world.repository("proj2"))


def test_grant_covers_whole_path_components(world):
    world.grant("read", world.documents)
    assert can_read(world)
    assert not can_read(world, put(world.home / "Documents2/a.txt"))


def test_grant_survives_a_daemon_restart(world):
    answered(world, world.allow, "project").finish()
    before, old = world.listing("grants"), world.daemon_pid()
    world.stop_daemon()
    assert world.listing("grants") == before
    assert can_read(world)
    assert world.daemon_pid() not in (None, old)


@pytest.mark.parametrize("kind, call", [("read", ["cat"]), ("write", ["append", "x"])])
def test_revocation_reaches_a_live_run_before_revoke_returns(world, mode, kind, call):
    grant = world.grant(kind, world.documents)
    probe = world.probe(mode, flags=["--no-ask"])
    for _ in range(3):
        assert probe.attempt(call[0], world.taxes, *call[1:]) == "ok"
        world.askfirst("revoke", grant)
        assert probe.attempt(call[0], world.taxes, *call[1:]) == "EACCES"
        grant = world.grant(kind, world.documents)


def test_revoked_access_asks_again(world):
    probe = answered(world, world.allow, "run")
    [grant] = world.listing("grants")
    world.askfirst("revoke", grant["id"])
    probe.begin("cat", world.taxes)
    world.allow(world.request("read", world.documents))
    assert probe.reply().text == TAXES


def test_revoke_names_a_run_that_keeps_access_through_its_floor(world):
    grant = world.grant("exec", world.sibling)
    world.probe()
    [run] = world.listing("ps")
    result = world.askfirst("revoke", grant)
    assert run["id"] in result.out + result.err


def test_deny_wins_over_allow_and_never_asks(world):
    other = put(world.documents / "other.txt", "other")
    world.grant("write", world.documents)
    denial = world.grant("read", world.taxes, "--deny")
    probe = world.probe()
    assert [probe.cat(world.taxes) for _ in range(20)] == ["EACCES"] * 20
    assert probe.attempt("rename", world.taxes, world.documents / "renamed") == "EACCES"
    assert probe.cat(other) == "other"
    world.askfirst("revoke", denial)
    assert probe.cat(world.taxes) == TAXES


def test_deny_inside_the_project_holds(world, mode):
    put(world.project / "secrets/token", "token")
    denial = world.grant("read", world.project / "secrets", "--deny")
    probe = world.probe(mode)
    assert probe.cat("secrets/token") == "EACCES"
    assert probe.attempt("rename", "secrets", "plain") == "EACCES"
    assert probe.cat("hello.txt") == "hello\n"
    world.askfirst("revoke", denial)
    assert probe.cat("secrets/token") == "token"


def test_only_a_grant_that_names_a_secret_opens_it(world):
    world.grant("write", world.home)
    probe = world.probe(flags=["--no-ask"])
    assert (probe.cat(world.taxes), probe.cat(world.key)) == (TAXES, "EACCES")
    world.grant("read", world.key)
    assert probe.cat(world.key) == KEY


def test_grant_stores_the_canonical_path(world):
    link = world.project / "link"
    link.symlink_to(world.documents)
    world.grant("read", "./link/")
    assert [grant["target"] for grant in world.listing("grants")] == [str(world.documents)]
    link.unlink()
    link.symlink_to(world.sibling)
    assert can_read(world)
    assert not can_read(world, link / "hello.txt")


def test_default_agent_is_the_name_of_a_command_on_the_path(world):
    world.grant("read", world.documents, agent="cat")
    assert world.run("cat", world.taxes, agent=None).out == TAXES


@pytest.mark.parametrize("command, name", [(["./cat"], "cat"), (["sh", "-c", 'cat "$0"'], "sh")])
def test_local_program_or_interpreter_does_not_inherit_grants(world, command, name):
    shutil.copy("/bin/cat", world.project)
    world.grant("read", world.documents, agent=name)
    run = world.start(*command, world.taxes, agent=None)
    request = world.request()
    assert request["agent"] not in (name, AGENT)
    world.allow(request)
    assert run.finish().out == TAXES
