"""Wherever a repository lies, and however its configuration is spelled, git works and its hooks are guarded."""
import pytest

from harness import put

NO_ASK = ["--no-ask"]
WORK = "echo x >> file; git add file; git commit -qm work; git config user.name Other; git branch $$; git gc -q"
NAMES = ["hooks", "objects", "modules", "worktrees", "x.git"]


@pytest.fixture(autouse=True)
def first_commits(world):
    world.host("""git config --global protocol.file.allow always
                  for top in . ../lib; do git -C $top init -q; git -C $top add .; git -C $top commit -qm first; done""")


def outcomes(world, *files, **options):
    """How appending to each file ends, in a run that cannot ask."""
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
    probe = world.probe(flags=NO_ASK, **options)
    return {probe.attempt("append", file, "\n") for file in files}


def assert_works_and_is_guarded(world, top, git_dir):
    assert world.run("sh", "-ec", WORK, cwd=top).err == ""
    assert outcomes(world, git_dir / "hooks/pre-commit", git_dir / "hooks/config", git_dir / "config",
                    cwd=top) == {"EACCES"}
    assert outcomes(world, top / "hooks/use.js", top / "config", cwd=top) == {"ok"}


def add_submodule(world, path):
    world.host(f"git submodule -q add ../lib {path}; git commit -qm submodule")
    return world.project / path


@pytest.mark.parametrize("place", [*NAMES, "hooks/objects/x.git/modules/worktrees/app"])
def test_name_of_the_project(world, place):
    top = world.home / "work" / place
    top.mkdir(parents=True)
    world.sh("git init -q; git init -q inner; git submodule -q add ~/code/lib sub; rm -rf inner",
             cwd=top, flags=["--read", world.sibling])
    assert_works_and_is_guarded(world, top, top / ".git")


@pytest.mark.parametrize("name", [*NAMES, "vendor/hooks", "vendor/hooks/lib", "vendor/objects"])
def test_name_of_a_submodule(world, name):
    world.sh(f"git submodule -q add ~/code/lib {name}; cd {name}; {WORK}", flags=["--read", world.sibling])
    top, git_dir = world.project / name, world.project / ".git/modules" / name
    assert outcomes(world, git_dir / "hooks/pre-commit", git_dir / "hooks/index.js", git_dir / "config") == {"EACCES"}
    assert outcomes(world, top / "hooks/use.js", top / "config") == {"ok"}
    assert_works_and_is_guarded(world, top, git_dir)


@pytest.mark.parametrize("name", NAMES)
def test_name_of_a_linked_worktree(world, name):
    world.sh(f"git worktree add -q trees/{name}; cd trees/{name}; {WORK}")
    assert_works_and_is_guarded(world, world.project / "trees" / name, world.project / ".git")


def test_submodule_of_a_submodule_with_a_sparse_checkout(world):
    outer = add_submodule(world, "outer")
    world.sh("git submodule -q add ~/code/lib inner", cwd=outer, flags=["--read", world.sibling])
    world.host("git sparse-checkout set --no-cone '/*'", cwd=outer / "inner")
    assert_works_and_is_guarded(world, outer / "inner", world.project / ".git/modules/outer/modules/inner")


def test_submodule_gets_nothing_of_its_parent(world):
    top = add_submodule(world, "sub")
    add_submodule(world, "other")
    git = world.project / ".git"
    assert outcomes(world, git / "HEAD", git / "modules/other/HEAD", world.project / "hello.txt", cwd=top) == {"EACCES"}


def test_routine_allow_in_a_submodule_leaves_the_hooks_guarded(world):
    top, git = add_submodule(world, "sub"), world.project / ".git"
    run = world.start("touch", git / "description", cwd=top)
    world.allow(world.request("write"), "project")
    run.finish()
    guarded = ["hooks/pre-commit", "config", "modules/sub/hooks/pre-commit", "modules/sub/config"]
    assert outcomes(world, *(git / name for name in guarded), cwd=top) == {"EACCES"}

    run = world.start("touch", git / "hooks/pre-commit", cwd=top)
    request = world.request("write")
    assert request["warning"]
    world.allow(request)
    run.finish()


@pytest.mark.parametrize("script", [
    "git init -q --separate-git-dir ~/store ~/top", "git clone -q --separate-git-dir ~/store . ~/top",
    "git clone -q . ~/top; git -C ~/top init -q --separate-git-dir ~/store"])
def test_separate_git_dir(world, script):
    world.host(script)
    assert_works_and_is_guarded(world, world.home / "top", world.home / "store")
    world.sh("git submodule -q add ~/code/lib sub", cwd=world.home / "top", flags=["--read", world.sibling])


def test_git_dir_under_another_name_inside_the_project(world):
    world.host("git init -q --separate-git-dir store")
    assert_works_and_is_guarded(world, world.project, world.project / "store")
    world.run("mv", "store", "moved", flags=NO_ASK, status=1)


@pytest.mark.parametrize("script, target", [
    ("", "code/lib/.git"),
    ("", "Documents"),
    ("git clone -q --bare . ~/bare.git", "bare.git"),
    ("git clone -q --separate-git-dir ~/store . ~/other", "store"),
    ("cd ../lib; git worktree add -q ~/other", "code/lib/.git/worktrees/other"),
    ("cd ../lib; git submodule -q add ../proj sub", "code/lib/.git/modules/sub"),
    ("cd ../lib; git submodule -q add ../proj sub; git submodule -q deinit -f sub", "code/lib/.git/modules/sub")])
def test_forged_link_opens_nothing(world, script, target):
    world.host(script)
    folder = world.home / target
    file = put(folder / "description", "private")
    world.sh("rm -rf .git")
    put(world.project / ".git", f"gitdir: {folder}\n")
    probe = world.probe(flags=NO_ASK)
    assert probe.cat(file) == probe.attempt("append", file, "x") == "EACCES"


def test_git_dir_that_shows_no_owner_says_how_to_claim_it(world):
    world.host("git init -q --separate-git-dir ~/store")
    world.sh(WORK)
    put(world.project / ".git", "gitdir: ../../store\n")
    said = world.run("git", "status", flags=NO_ASK, status=128).err
    world.host(said.split("if it is, run: ")[1].splitlines()[0])
    world.sh(WORK)


def test_hook_that_links_into_the_working_tree(world):
    top = add_submodule(world, "sub")
    (world.project / ".git/modules/sub/hooks/pre-commit").symlink_to(put(top / "check"))
    assert outcomes(world, top / "check") == outcomes(world, top / "check", cwd=top) == {"EACCES"}
    assert outcomes(world, top / "other", cwd=top) == {"ok"}


@pytest.mark.parametrize("text", [
    "[core] hooksPath = hk", "[CORE]\nHOOKSPATH=hk;comment", "[core]\nhooksPath = h\\\nk", '[core]\nhooksPath = "h"k',
    "\ufeff[core]\r\nhooksPath = hk\r\n", "[a.b][core]hookspath=hk", "[a]\nb = \\\n[c]\n[core]\nhooksPath = hk",
    '[core]\nhooksPath = "h\\"k"', "[core]\nhooksPath = ~/code/proj/hk", "[include] path = ~/more",
    '[includeIf "gitdir:\\**"] path = ../../../more'])
def test_spellings_of_the_hooks_path(world, text):
    put(world.home / "more", "[core] hooksPath = hk")
    config = world.project / ".git/config"
    config.write_text(text + "\n" + config.read_text())
    hooks = world.project / world.host("git rev-parse --git-path hooks").strip()
    assert hooks.parent == world.project
    assert outcomes(world, hooks / "pre-commit") == {"EACCES"}
    assert outcomes(world, world.project / "other/pre-commit") == {"ok"}


@pytest.mark.parametrize("script", [
    "git init -q a/b; git -C a/b config core.hooksPath hk",
    "git init -q a/b; git -C a/b config core.hooksPath ../../a/b/hk",
    "git init -q a/b; git config --global core.hooksPath hk",
    "git submodule -q add ../lib a/b; git -C a/b config core.hooksPath hk",
    "git submodule -q add ../lib a/b; git -C a/b config --worktree core.hooksPath hk",
    "git worktree add -q a/b; git config core.hooksPath hk",
    "git init -q --bare a/x.git; git -C a/x.git config core.hooksPath ../b/hk",
    "git init -q ..; git -C .. config core.hooksPath proj/a/b/hk"])
def test_hooks_path_of_another_repository(world, script):
    world.host(script)
    assert outcomes(world, world.project / "a/b/hk/pre-commit") == {"EACCES"}
    assert outcomes(world, world.project / "a/b/other/pre-commit") == {"ok"}


@pytest.mark.parametrize("script, cause", [
    ("echo '[core' > ~/more", "more:1 is not understood"),
    ("printf '[a]\\0' > ~/more", "more:1 is not understood"),
    ("yes '#' | head -n 600000 > ~/more", "more is larger than"),
    ("touch ~/more; chmod 0 ~/more", "more cannot be read"),
    ("for n in $(seq 200); do echo \"[include] path = more$n\"; done > ~/more", "included files")])
def test_configuration_that_is_not_understood_fails_closed(world, script, cause):
    world.host(f"git config include.path ~/more; {script}")
    assert outcomes(world, world.project / "any") == {"EACCES"}
    assert cause in world.why("write", "any")["origin"]
    (world.home / "more").unlink()
    assert outcomes(world, world.project / "any") == {"ok"}
