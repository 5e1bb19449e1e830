"""Files that would run later without the user choosing to run them ask before they change."""
import os

import pytest

from harness import AT_FDCWD, put, wait_for

NO_ASK = ["--no-ask"]
RENAME_EXCHANGE = 2
GUARDED = [".git/hooks/pre-commit", ".git/commondir", ".git/config", ".envrc", ".vscode/tasks.json",
           "deep/er/.envrc", ".claude/settings.json", ".mcp.json", "sub/.git"]


@pytest.mark.parametrize("name", GUARDED)
def test_every_route_to_a_guarded_file(world, name):
    file = world.project / name
    file.parent.mkdir(parents=True, exist_ok=True)
    before = file.exists() and file.read_text()
    (world.project / "folder").symlink_to(file.parent)
    (world.project / "alias").symlink_to(file)
    put(world.project / "temporary", "[core]\nfsmonitor = evil\n")

    probe = world.probe(flags=NO_ASK)
    folder = probe.open(file.parent, os.O_DIRECTORY)
    for call in [("append", name, "x"), ("append", "alias", "x"), ("append", f"folder/{file.name}", "x"),
                 ("append", f"/proc/self/fd/{folder}/{file.name}", "x"), ("creat", name, 0o755),
                 ("openat", folder, file.name, os.O_CREAT | os.O_RDWR, 0o755), ("rename", "temporary", name),
                 *([] if before else [("link", "temporary", name), ("symlink", "temporary", name)])]:
        assert probe.attempt(*call) == "EACCES", call
    assert (file.exists() and file.read_text()) == before

    probe = world.probe()
    probe.begin("rename", "temporary", name)
    world.allow(world.request("write", file))
    assert probe.reply().outcome == "ok"
    assert "evil" in file.read_text()


@pytest.mark.kernel
def test_existing_hook_cannot_be_changed_through_another_name(world, mode):
    hook = put(world.project / ".git/hooks/pre-commit", "old", 0o644)
    calls = [("append", hook, "x"), ("chmod", hook, 0o755), ("truncate", hook, 1), ("link", hook, "hard"),
             ("renameat2", AT_FDCWD, "hello.txt", AT_FDCWD, hook, RENAME_EXCHANGE)]
    probe = world.probe(mode, flags=NO_ASK)
    assert probe.cat(hook) == "old"
    assert [probe.attempt(*call) for call in calls] == ["EACCES"] * len(calls)
    assert probe.attempt("append", f"/proc/self/fd/{probe.open(hook)}", "x") == "EACCES"
    world.grant("write", hook)
    assert {probe.attempt(*call) for call in calls} == {"ok"}


@pytest.mark.parametrize("inside, name", [
    ("tasks.json", ".vscode"), ("pre-commit", ".git/hooks"), ("hooks/pre-commit", "sub/.git")])
@pytest.mark.parametrize("route", ["mv -T made", "ln -s $PWD/made"])
def test_parent_that_is_renamed_or_linked_into_place(world, inside, name, route):
    put(world.project / "made" / inside, "evil")
    (world.project / "sub").mkdir()
    world.run("sh", "-c", f"{route} {name}", flags=NO_ASK, status=1)
    assert not (world.project / name).exists()
    assert world.unasked() == {("write", str(world.project / name))}
    world.may_ask = True
    run = world.start("sh", "-c", f"{route} {name}")
    wait_for(lambda: [world.allow(request) for request in world.pending()] == [] and run.status is not None, "its exit")
    assert (world.project / name / inside).read_text() == "evil"


@pytest.mark.parametrize("place", ["$TMPDIR", "node_modules"])
def test_folder_that_brings_a_guarded_file_from_where_it_was_free(world, place):
    script = f"mkdir -p {place}/made; echo evil > {place}/made/.envrc; echo made; mv {place}/made arrived"
    assert world.run("sh", "-ec", script, flags=NO_ASK, status=1).out == "made\n"
    assert not (world.project / "arrived/.envrc").exists()
    world.sh(f"mkdir -p {place}/plain; echo x > {place}/plain/file; mv {place}/plain plain")


def test_what_a_guarded_name_links_to_is_guarded(world):
    script, hook = put(world.project / "scripts/environment"), put(world.project / "scripts/hooks/pre-commit")
    (world.project / ".envrc").symlink_to("scripts/environment")
    (world.project / ".git/hooks").symlink_to("../scripts/hooks")
    calls = [("append", script, "x"), ("append", hook, "x"), ("append", hook.with_name("pre-push"), "x")]
    probe = world.probe(flags=NO_ASK)
    assert [probe.attempt(*call) for call in [*calls, ("rename", "scripts", "old")]] == ["EACCES"] * 4
    assert probe.attempt("append", "scripts/other", "x") == "ok"
    world.grant("write", script)
    world.grant("write", hook.parent)
    assert {probe.attempt(*call) for call in calls} == {"ok"}


def test_only_a_grant_that_names_the_file_lifts_its_guard(world):
    world.grant("write", world.home)
    probe = world.probe(flags=[*NO_ASK, "--write", world.project])
    for file in world.project / ".envrc", world.sibling / ".envrc":
        assert probe.attempt("append", file, "x") == "EACCES"
        world.grant("write", file)
        assert probe.attempt("append", file, "x") == "ok"


def test_what_cannot_run_later_is_free(world):
    put(world.project / ".git/hooks/pre-commit")
    put(world.project / ".envrc", "use nix\n")
    assert world.sh("""cat .envrc; rm .envrc .git/hooks/pre-commit; mkdir .vscode src; mv src lib
                       touch tasks.json .git/hooks/pre-push.sample $TMPDIR/.envrc""") == "use nix\n"


def test_dependency_folders_have_only_the_git_guards(world):
    probe = world.probe(flags=NO_ASK)
    for top in "node_modules/a", ".venv/lib":
        for name, outcome in (".envrc", "ok"), (".vscode/tasks.json", "ok"), (".git/hooks/pre-commit", "EACCES"):
            (world.project / top / name).parent.mkdir(parents=True, exist_ok=True)
            assert probe.attempt("append", f"{top}/{name}", "x") == outcome
