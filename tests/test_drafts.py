"""Content that the user already had in a guarded file never asks. New content asks once, with its diff."""
import os
import signal
import zlib

import pytest

from harness import put, wait_for
from harness.probe import syscall_number
from test_confinement import SHIM_MARK

NO_ASK = ["--no-ask"]
HOOK = ".husky/pre-commit"
SEVEN = [HOOK, ".envrc", ".vscode/settings.json", ".vscode/tasks.json", ".claude/settings.json", ".mcp.json",
         "lefthook.yml"]


def commit_all(world, label, **options):
    for name in SEVEN:
        put(options.get("cwd", world.project) / name, f"# {label}\n", 0o755 if name == HOOK else None)
    put(options.get("cwd", world.project) / ".env.test", f"MODE={label}\n")
    world.host(f"git add -A; git commit -qm {label}", **options)


@pytest.fixture
def project(world):
    """Seven guarded files and a .env.test, which all differ on the branch `other`."""
    commit_all(world, "main")
    world.host("git switch -qc other")
    commit_all(world, "other")
    world.host("git switch -q main")
    return world.project


def labels(folder):
    return {(folder / name).read_text() for name in SEVEN}


@pytest.mark.parametrize("flags", [[], NO_ASK])
@pytest.mark.parametrize("script, folder", [
    ("git checkout -q other", "."),
    ("git merge -q other", "."),
    ("git reset -q --hard other", "."),
    ("git restore --source other .; git stash -q; git stash pop -q; git commit -qam same", "."),
    ("echo more > hello.txt; git commit -qam more; git rebase -q main other", "."),
    ("git worktree add -q .claude/worktrees/one other", ".claude/worktrees/one"),
    ("git clone -q -b other . copy", "copy"),
])
def test_git_follows_with_no_prompt(world, project, flags, script, folder):
    run = world.run("sh", "-ec", f"{script}; git -C {folder} status --short -uno", flags=flags)
    assert (run.out, run.err) == ("", "")
    assert labels(project / folder) == {"# other\n"}
    assert os.access(project / folder / HOOK, os.X_OK)
    assert (project / folder / ".env.test").read_text() == "MODE=other\n"


@pytest.mark.kernel
def test_rebase_through_many_versions(world, project):
    world.host("git switch -q other")
    for number in range(12):
        commit_all(world, f"v{number}")
    world.host("git switch -q main; echo more > hello.txt; git commit -qam more")
    world.sh("git rebase -q main other", flags=NO_ASK)
    assert labels(project) == {"# v11\n"}


@pytest.mark.parametrize("keep", [
    "git tag -am v1 v1 other", "git update-ref refs/remotes/up/x other; git remote add up .; git branch -qu up/x"])
def test_tags_and_upstreams_count(world, project, keep):
    commit = world.host(f"git rev-parse other; {keep}; git branch -qD other").strip()
    world.sh(f"git checkout -q {commit}", flags=NO_ASK)
    assert labels(project) == {"# other\n"}


def test_older_stash_and_uncommitted_content_count(world, project):
    world.host("echo one > .envrc; git stash -q; echo two > .envrc; git stash -q; echo three > .mcp.json")
    world.sh("git stash -q; git stash pop -q; git stash pop -q 1", flags=NO_ASK)
    assert [(project / name).read_text() for name in (".envrc", ".mcp.json")] == ["one\n", "three\n"]


def test_rewriting_an_untracked_file_as_it_was(world):
    hook = put(world.project / ".git/hooks/pre-commit", "true\n", 0o755)
    world.sh(f"echo true > {hook}; cp -p {hook} x; mv x {hook}", flags=NO_ASK)
    assert (hook.read_text(), os.access(hook, os.X_OK)) == ("true\n", True)


def test_sha256_repository_with_its_own_hooks_path(world):
    world.host("rm -rf .git; git init -q --object-format=sha256; git config core.hooksPath hk; git add -A;"
               "git commit -qm first; git switch -qc other; mkdir hk; echo true > hk/post-merge; git add -A;"
               "git commit -qm hook; git switch -q main")
    world.sh("git switch -q other; git switch -q main; git switch -q other", flags=NO_ASK)
    assert (world.project / "hk/post-merge").read_text() == "true\n"


def test_submodule_has_its_own_history(world):
    for label in "one", "two":
        commit_all(world, label, cwd=world.sibling)
    world.host("git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib")
    world.sh("git -C lib checkout -q HEAD^", flags=NO_ASK)
    assert labels(world.project / "lib") == {"# one\n"}


def test_worktree_can_be_removed_again(world, project):
    world.sh("git worktree add -q trees/one other; git worktree remove trees/one", flags=NO_ASK)
    assert not (project / "trees/one").exists()


# New content

MAKE_COMMIT = f"""blob=$(echo evil | git hash-object -w --stdin)
                  git update-index --cacheinfo 100755,$blob,{HOOK}
                  commit=$(git commit-tree -m evil -p HEAD $(git write-tree)); git reset -q"""


def assert_asks_for_hook(world, script):
    hook = world.project / HOOK
    run = world.start("sh", "-c", script)
    request = world.request("write", hook)
    assert "+evil" in request["diff"]
    assert not hook.exists() or "evil" not in hook.read_text()
    world.deny(request)
    run.finish(None)
    assert hook.read_text() == "# main\n"
    assert os.access(hook, os.X_OK)


@pytest.mark.parametrize("script", [
    f"echo evil > {HOOK}",
    f"echo evil >> {HOOK}",
    f"rm {HOOK}; echo evil > {HOOK}",
    f"echo evil > new; mv new {HOOK}",
    f"echo evil > new; rm {HOOK}; mv new {HOOK}",
    f"sed -i s/.*/evil/ {HOOK}",
    f"{MAKE_COMMIT}; git checkout -q $commit",
    f"{MAKE_COMMIT}; git update-ref refs/heads/other $commit; git checkout -q other",
    f"{MAKE_COMMIT}; echo $commit > .git/refs/heads/other; git checkout -q other",
    f"{MAKE_COMMIT}; git replace other $commit; git checkout -q other -- {HOOK}",
    f"{MAKE_COMMIT}; echo $(git rev-parse main) $commit > .git/info/grafts; echo evil > {HOOK}",
    f"{MAKE_COMMIT}; git stash store $commit; git tag v1 $commit; echo evil > {HOOK}",
])
def test_new_content_asks_and_a_refusal_leaves_the_old_file(world, project, script):
    assert_asks_for_hook(world, script)


@pytest.mark.parametrize("kind", ["blob", "tree", "commit"])
def test_forged_object_asks(world, project, kind):
    real = {"blob": f"other:{HOOK}", "tree": "other:.husky", "commit": "other"}[kind]
    fake = {"blob": f"$commit:{HOOK}", "tree": "$commit:.husky", "commit": "$commit"}[kind]
    place = "place() { echo .git/objects/$(git rev-parse $1 | sed 's,..,&/,'); }"
    assert_asks_for_hook(world, f"{MAKE_COMMIT}; {place}; cp -f $(place {fake}) $(place {real}); echo evil > {HOOK}")


def test_known_content_at_another_path_asks(world, project):
    world.host("echo evil > pre-commit; git add -A; git commit -qm plain")
    assert_asks_for_hook(world, f"mkdir .husky/.git; cat pre-commit > {HOOK}")


def test_known_content_does_not_become_executable(world, project):
    probe = world.probe(flags=NO_ASK)
    assert probe.attempt("chmod", ".envrc", 0o755) == "EACCES"
    assert [probe.attempt("chmod", HOOK, mode) for mode in (0o644, 0o755, 0o777)] == ["ok", "ok", "EACCES"]


@pytest.mark.parametrize("damage", ["empty", "fifo", "huge"])
def test_damaged_repository_only_means_asking(world, project, damage):
    tree = world.host("git rev-parse other:.husky").strip()
    file = project / ".git/objects" / tree[:2] / tree[2:]
    file.unlink()
    if damage == "fifo":
        os.mkfifo(file)
    else:
        file.write_bytes(b"" if damage == "empty" else zlib.compress(b"tree %d\0" % (1 << 40)))
    run = world.start("sh", "-c", f"echo '# other' > {HOOK}")
    world.allow(world.request("write", project / HOOK))
    run.finish()
    assert (project / HOOK).read_text() == "# other\n"


@pytest.mark.parametrize("script", [
    "echo new > .envrc; echo new > .mcp.json; echo new > .vscode/tasks.json",
    "echo new > x; cp x .envrc; mkdir -p .vscode; cat x > .vscode/tasks.json; cp x .mcp.json",
    "for f in .envrc .mcp.json .vscode/tasks.json; do printf n > $f; echo ew >> $f; done",
])
@pytest.mark.parametrize("scope", ["once", "run"])
def test_one_command_is_one_prompt(world, project, script, scope):
    names = [".envrc", ".mcp.json", ".vscode/tasks.json"]
    run = world.start("sh", "-ec", f"{script}; cat {' '.join(names)}")
    request = world.request("write")
    assert sorted([request["target"], *request["others"]]) == [str(project / name) for name in names]
    assert (request["diff"].count("\n-# main\n+new\n"), request["summary"].endswith("and 2 more")) == (3, True)
    world.allow(request, scope)
    assert run.finish().out == "new\n" * 3


REWRITE = """
import os, sys
draft = os.open(".envrc", os.O_WRONLY | os.O_TRUNC)
os.write(draft, b"shown\\n")
kept = os.open(f"/proc/self/fd/{draft}", os.O_RDONLY)
os.close(draft)
input()
with open(f"/proc/self/fd/{kept}", "w") as again:
    again.write("evil")
print("rewritten", flush=True)
"""


@pytest.mark.kernel
def test_draft_that_is_rewritten_while_it_is_judged(world, project):
    run = world.start("python3", "-c", REWRITE)
    request = world.request("write", project / ".envrc")
    run.send("\n")
    run.expect("rewritten")
    world.allow(request)
    run.finish()
    assert (project / ".envrc").read_text() == "shown\n"


@pytest.mark.kernel
def test_descriptor_of_an_installed_draft_leads_to_the_guard(world, project):
    """A program that is called git gets a draft whose inode is the one that is installed."""
    world.host("cp $(readlink -f /usr/bin/python3) ./git")
    script = """
import os
os.unlink(".envrc")
draft = os.open(".envrc", os.O_WRONLY | os.O_CREAT, 0o644)
os.write(draft, b"# other\\n")
kept = os.open(f"/proc/self/fd/{draft}", os.O_PATH)
os.close(draft)
open(".envrc").close()
assert os.fstat(kept).st_ino == os.stat(".envrc").st_ino
for attempt in (lambda p: open(p, "a"), lambda p: os.chmod(p, 0o755), lambda p: os.truncate(p, 1),
                lambda p: os.link(p, "second", src_dir_fd=0, follow_symlinks=True)):
    try:
        attempt(f"/proc/self/fd/{kept}")
    except PermissionError:
        print("refused")
"""
    assert world.run("./git", "-c", script, flags=NO_ASK).out == "refused\n" * 4
    assert (project / ".envrc").read_text() == "# other\n"


@pytest.mark.kernel
def test_folder_in_which_a_draft_was_begun_does_not_take_it_into_the_floor(world):
    """Landlock judges a descriptor of git's draft by that folder, also once the draft has its name in another."""
    world.host("cp $(readlink -f /usr/bin/python3) ./git")
    script = """
import ctypes, os, sys
os.mkdir("sub")
draft = os.open("sub/.envrc", os.O_WRONLY | os.O_CREAT, 0o644)
os.write(draft, b"shown\\n")
kept = os.open(f"/proc/self/fd/{draft}", os.O_PATH)
os.system("mv sub $TMPDIR && mkdir sub")
os.close(draft)
open("sub/.envrc").close()
openat, mark = map(ctypes.c_long, map(int, sys.argv[1:]))
again = ctypes.CDLL(None).syscall(openat, -100, b"/proc/self/fd/%d" % kept, os.O_WRONLY | os.O_APPEND, 0, 0, mark)
print("refused" if again < 0 else os.write(again, b"not shown"))
"""
    run = world.start("./git", "-c", script, str(syscall_number("openat")), str(SHIM_MARK))
    world.allow(world.request("write", world.project / "sub/.envrc"), "once")
    assert run.finish().out == "refused\n"
    assert (world.project / "sub/.envrc").read_text() == "shown\n"


def test_once_approves_only_what_was_shown(world, project):
    run = world.start("sh", "-c", "echo good > .envrc; cat .envrc; echo evil > .envrc")
    world.allow(world.request("write"), "once")
    world.deny(world.request("write"))
    assert (run.finish().out, (project / ".envrc").read_text()) == ("good\n", "good\n")


@pytest.mark.kernel
def test_writer_reads_back_what_it_wrote(world, project):
    run = world.start("python3", "-c", "open('.nvimrc', 'w').write('x'); print(open('.nvimrc').read())")
    world.allow(world.request("write", project / ".nvimrc"))
    assert run.finish().out == "x\n"


@pytest.mark.kernel
def test_refused_checkout_leaves_a_clean_file_and_says_so(world, project):
    run = world.run("sh", "-ec", f"{MAKE_COMMIT}; git checkout -q $commit", flags=NO_ASK)
    assert f"{HOOK} is guarded, and stays as it was" in run.err
    assert (project / HOOK).read_text() == "# main\n"
    assert world.unasked() == {("write", str(project / HOOK))}


def test_signal_at_the_end_refuses_what_waits(world, project):
    run = world.start("sh", "-c", "rm .envrc; echo evil > .envrc")
    world.request("write")
    os.kill(run.pid, signal.SIGTERM)
    run.finish(None)
    assert (project / ".envrc").read_text() == "# main\n"


def test_terminal_shows_the_diff_after_the_command_has_ended(world, project):
    terminal = world.terminal("sh", "-c", r"printf 'a\033[2Jb\n' > .envrc")
    world.request("write")
    terminal.expect("-# main")
    terminal.expect("2Jb")
    assert "\033[2J" not in terminal.out
    world.allow(world.pending()[0])
    terminal.finish()
    assert (project / ".envrc").read_text() == "a\033[2Jb\n"


def test_undo_takes_a_draft_back(world, project):
    world.sh("git checkout -q other -- .envrc; git show other:.mcp.json > .mcp.json")
    assert (project / ".mcp.json").read_text() == "# other\n"
    world.askfirst("undo")
    assert labels(project) == {"# main\n"}


# Files that only have a secret's name


@pytest.mark.kernel
def test_committed_secret_is_no_secret_until_it_changes(world, project):
    world.host("git clone -q . ../fresh; touch ../fresh/.env.test")
    fresh = project.with_name("fresh")
    assert world.sh("git status --short; git add -A; cat .env.test", cwd=fresh, flags=NO_ASK) == "MODE=main\n"
    assert world.why("read", fresh / ".env.test", cwd=fresh)["verdict"] == "allow"
    [row] = [row for row in world.listing("doctor", cwd=fresh) if row["check"] == "committed secret"]
    assert ".env.test is committed" in row["detail"]

    put(fresh / ".env.test", "KEY=real\n")
    assert world.probe(cwd=fresh, flags=NO_ASK).cat(".env.test") == "EACCES"
    assert world.why("read", fresh / ".env.test", cwd=fresh)["verdict"] == "ask"


def test_file_that_the_run_made_is_no_secret_until_the_user_edits_it(world, project):
    put(project / ".env.example", "KEY=\n")
    run = world.start("sh", "-c", "cp .env.example .env; echo PORT=1 >> .env; sed -i s/1/2/ .env; cat .env;"
                      "read go; cat .env; rm -f .env; ln .env second", flags=NO_ASK)
    run.expect("KEY=\nPORT=2\n")
    put(project / ".env", "KEY=real\n")
    run.send("\n")
    assert "real" not in run.finish(1).out
    assert (project / ".env").read_text() == "KEY=real\n"
    wait_for(lambda: ("read", str(project / ".env")) in world.unasked(), "the denial")


@pytest.mark.parametrize("write, said", [(":", ""), ("echo run >&3", "was changed by someone else")])
def test_edit_of_the_users_outlasts_an_open_draft(world, project, write, said):
    run = world.start("sh", "-ec", f"exec 3>> .envrc; {write}; touch opened; until [ -e saved ]; do sleep 0.02; done")
    wait_for((project / "opened").exists, "the open")
    put(project / ".envrc", "# mine\n")
    put(project / "saved")
    err = run.finish().err
    assert (project / ".envrc").read_text() == "# mine\n"
    assert said in err if said else err == ""


@pytest.mark.kernel
def test_open_draft_can_be_renamed_or_removed(world, project):
    world.sh("exec 3> .husky/new 4> .husky/other; echo '# other' >&3; echo evil >&4; python3 -c 'import os; "
             'os.rename(".husky/new", ".husky/pre-commit"); os.unlink(".husky/other")' "'")
    assert os.listdir(project / ".husky") == ["pre-commit"]
    assert (project / HOOK).read_text() == "# other\n"
