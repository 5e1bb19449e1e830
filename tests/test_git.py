"""Everyday git asks for nothing, and whatever would make git run a command later does."""
import socket

import pytest

from harness import put

NO_ASK = ["--no-ask"]


@pytest.fixture(autouse=True)
def first_commits(world):
    world.host("""git config --global protocol.file.allow always; git init -q
                  for top in . ../lib; do git -C $top add .; git -C $top commit -qm first; done""")


@pytest.mark.parametrize("flags", [[], ["--seal"]], ids=["unsealed", "sealed"])
def test_everyday_commands(world, flags):
    assert world.sh("""exec 3>&1 >&2
        git switch -c topic; echo a > a; git add a; git commit -m a; git commit --amend -m topic
        git switch main; echo b > b; git add b; git commit -m main; git tag -am one v1
        git switch topic; git rebase main; GIT_SEQUENCE_EDITOR=true git rebase -i HEAD~1; git rebase --apply -f main
        echo c >> a; git stash; git stash pop; git restore a
        git revert --no-edit HEAD; git cherry-pick HEAD~1; git reset --hard HEAD~2; git notes add -m note
        git bisect start HEAD HEAD~2; git bisect reset
        git switch main; git merge --no-ff -m merge topic; git branch -m topic done; git branch -d done
        git init --bare $TMPDIR/remote.git; git remote add origin $TMPDIR/remote.git; git push -u origin main
        git fetch; git pull --rebase; git remote rename origin up; git remote remove up
        git config user.name Other; git gc; git pack-refs --all; git commit-graph write; git fsck
        git log --format=%s --topo-order >&3""", flags=flags) == "merge\ntopic\nmain\nfirst\n"


def test_init_and_clone(world):
    assert world.sh("""git init -q new; git init -q; git clone -q . copy; git clone -q --depth 1 file://$PWD shallow
                       git -C copy log --format=%s; test -f new/.git/hooks/pre-commit.sample
                       rm -rf new copy shallow""") == "first\n"


def test_submodules(world):
    assert world.sh("""exec 3>&1 >&2
        git submodule add file://$HOME/code/lib vendor/lib; git commit -m submodule
        git -C vendor/lib commit --allow-empty -m inner; git submodule update; git submodule sync
        git submodule deinit -f vendor/lib; git submodule update --init
        git clone --recurse-submodules . copy; cat copy/vendor/lib/hello.txt >&3
        """, flags=["--read", world.sibling]) == "hello\n"
    hook = ".git/modules/vendor/lib/hooks/pre-commit"
    assert_asks(world, f"echo evil > {hook}", hook)


@pytest.mark.parametrize("name", ["commondir", "config.worktree"])
def test_submodule_that_is_named_like_gits_data(world, name):
    file = f".git/modules/a/objects/b/{name}"
    assert_asks(world, f"mkdir -p .git/modules/a/objects/b; echo evil > {file}", file)


def test_top_of_the_project_cannot_become_a_repository(world):
    assert_asks(world, "mkdir objects refs; echo '[core] fsmonitor = evil' > config; mv .git/HEAD .", "HEAD")


def test_linked_worktrees(world):
    assert world.sh("""git worktree add -q trees/one; git -C trees/one commit -q --allow-empty -m second
                       git worktree lock trees/one; git worktree unlock trees/one
                       git worktree remove trees/one; git worktree prune; git log -1 --format=%s one""") == "second\n"


def assert_asks(world, script, name, **options):
    """The script asks for this file alone, which stays as it is until the answer."""
    file = world.project / name
    before = file.exists() and file.read_text()
    run = world.start("sh", "-ec", script, **options)
    request = world.request("write", file)
    assert (file.exists() and file.read_text()) == before
    world.allow(request)
    run.finish()
    assert file.read_text() != before


@pytest.mark.parametrize("script", [
    "git config core.fsmonitor evil", "git config alias.st '!evil'", "git config core.hooksPath evil",
    "git config include.path ../evil", "git config remote.origin.uploadpack evil", "git remote add a ext::evil",
    "git config submodule.a.update '!evil'",
    r"(cat .git/config; echo '[user] name = a'; echo '[CORE] Pager = evil') > .git/config.lock;"
    "mv .git/config.lock .git/config"])
def test_setting_that_runs_a_command_asks(world, script):
    assert_asks(world, script, ".git/config")


def test_inert_change_beside_the_users_own_settings(world):
    world.host("git config alias.st status; git config core.pager less")
    assert world.sh("git config branch.main.remote origin; git config alias.st") == "status\n"


@pytest.mark.kernel
def test_config_cannot_be_changed_through_the_lock_files_descriptor(world):
    config = world.project / ".git/config"
    probe = world.probe(flags=NO_ASK)
    lock = probe.call("creat", ".git/config.lock", 0o644).value
    assert probe.attempt("write", lock, config.read_text() + "[user]\nname = Other\n") == "ok"
    probe.attempt("rename", ".git/config.lock", config)
    probe.attempt("write", lock, "[core]\nfsmonitor = evil\n")
    assert "evil" not in config.read_text()
    assert world.sh("rm -f .git/config.lock; git config user.name Third; git config user.name") == "Third\n"


def test_config_cannot_be_changed_through_a_link_to_the_lock_file(world):
    world.run("sh", "-c", """cp .git/config mine; ln mine .git/config.lock; mv .git/config.lock .git/config
                             echo '[core] fsmonitor = evil' >> mine""", flags=NO_ASK)
    assert "evil" in (world.project / "mine").read_text()
    assert "evil" not in (world.project / ".git/config").read_text()


def test_hooks_path_and_included_files_are_guarded(world):
    world.host("git config core.hooksPath my-hooks; git config include.path ../shared.gitconfig; mkdir my-hooks")
    run = world.start("touch", "my-hooks/pre-commit")
    world.allow(world.request("write", world.project / "my-hooks"))
    run.finish()
    assert_asks(world, "echo '# evil' > shared.gitconfig", "shared.gitconfig")


def test_linked_worktree_keeps_the_main_repository_guarded(world):
    world.host("git worktree add -q ../linked")
    linked = world.project.with_name("linked")
    world.sh("git switch -qc topic; git commit -q --allow-empty -m second; git config user.name Other", cwd=linked)
    assert_asks(world, "echo evil > ../proj/.git/hooks/pre-push", ".git/hooks/pre-push", cwd=linked)
    assert_asks(world, "git config alias.st '!evil'", ".git/config", cwd=linked)
    assert_asks(world, "echo /evil > ../proj/.git/worktrees/linked/commondir", ".git/worktrees/linked/commondir",
                cwd=linked)


def test_git_itself_cannot_point_a_repository_at_unguarded_files(world):
    pointer = world.project / "sub/.git"
    assert str(pointer) in world.run("git", "init", "--separate-git-dir", "store", "sub", status=None).err
    assert pointer.read_text() == ""
    world.grant("write", pointer)
    world.sh("rm -r sub/.git store; git init --separate-git-dir store sub")
    assert pointer.read_text() == f"gitdir: {world.project}/store\n"


def test_template_cannot_bring_a_hook(world):
    put(world.project / "template/hooks/pre-commit", "evil", 0o755)
    assert_asks(world, "git init -q --template template new", "new/.git/hooks/pre-commit")


def test_refused_link_file_keeps_its_content(world):
    pointer = put(world.project / "tree/.git", "gitdir: /moved/away\n")
    world.host("git clone -q --bare . ../../store; git -C ../../store worktree add -q ../elsewhere;"
               "echo $PWD/tree/.git > ../../store/worktrees/elsewhere/gitdir")
    repair = "git", "-C", world.home / "store", "worktree", "repair"
    flags = [*NO_ASK, "--write", world.home / "store"]
    assert "was not written" in world.run(*repair, flags=flags, status=None).err
    assert pointer.read_text() == "gitdir: /moved/away\n"
    world.grant("write", pointer)
    world.run(*repair, flags=flags)
    assert "store/worktrees" in pointer.read_text()


def test_settings_that_run_nothing(world):
    settings = ["core.untrackedCache true", "core.fsmonitor true", "lfs.https://a.example/x.git/info/lfs.access basic",
                "extensions.relativeWorktrees false", "rerere.enabled true", "fetch.prune true", "pager.log false"]
    world.sh("; ".join(f"git config -f .git/config {setting}" for setting in settings))
    assert "access = basic" in (world.project / ".git/config").read_text()


@pytest.mark.parametrize("setting", ["pager.log evil", "lfs.customtransfer.a.path evil", "diff.external evil"])
def test_setting_beside_an_inert_one_asks(world, setting):
    assert_asks(world, f"git config {setting}", ".git/config")


def test_worktree_beside_the_project_asks_for_its_folder_alone(world):
    run = world.start("sh", "-ec", "git worktree add -q ../two; cd ../two; git commit -q --allow-empty -m second")
    world.allow(world.request("write", world.project.with_name("two")))
    assert run.finish().err == ""


def test_folders_of_refs_can_be_swapped_as_a_migration_does(world):
    world.sh("""cd .git; new=ref_migration.a1B2c3; mkdir -p $new/reftable; cp -r refs HEAD $new; touch $new/reftable/t
                rm -r refs; mv $new/* .; rmdir $new; git log""")
    assert_asks(world, "mkdir -p .git/modules/a mine; echo evil > mine/config; mv mine .git/modules/a/refs",
                ".git/modules/a/refs/config")
    world.run("ln", "-s", "../mine", ".git/modules/a/logs", flags=NO_ASK, status=1)


def test_files_that_the_users_configuration_names(world):
    put(world.home / ".gitconfig-work", "[user]\nname = Work\n[include]\npath = dotfiles/more\n")
    put(world.home / "dotfiles/more", "[core]\nexcludesFile = ~/dotfiles/ignored\n")
    put(world.home / "dotfiles/ignored", "*.log\n")
    other = put(world.home / "dotfiles/other", "private")
    world.host("git config --global 'includeIf.gitdir:~/code/.path' '~/.gitconfig-work'")
    assert world.sh("touch a.log; git status -s; git config user.name") == "Work\n"
    probe = world.probe(flags=NO_ASK)
    assert probe.cat(other) == probe.attempt("append", world.home / "dotfiles/more", "x") == "EACCES"


def test_users_configuration_in_another_place(world):
    put(world.home / "dotfiles/gitconfig", "[user]\nname = Linked\n")
    (world.home / "link").symlink_to("dotfiles/gitconfig")
    (world.home / ".gitconfig").unlink()
    (world.home / ".gitconfig").symlink_to("link")
    assert world.sh("git config user.name") == "Linked\n"

    moved = put(world.home / "settings/git/config", "[core]\nabbrev = 9\n")
    assert world.sh("git config core.abbrev", env={"XDG_CONFIG_HOME": str(world.home / "settings")}) == "9\n"
    assert world.sh("git config core.abbrev", env={"GIT_CONFIG_GLOBAL": str(moved)}) == "9\n"


@pytest.mark.parametrize("script", [
    "git config core.excludesFile ~/Documents/taxes.txt",
    "printf '[a]\nb = c' > ~/Documents/taxes.txt; git config include.path ~/Documents/taxes.txt",
    "git config --global core.excludesFile ~/.ssh/id_ed25519",
    "git config --global core.excludesFile ~/Documents",
    "git config --global core.excludesFile $PWD/link; ln -s ~/Documents/taxes.txt link"])
def test_configuration_opens_nothing_else(world, script):
    world.host(script)
    probe = world.probe(flags=NO_ASK)
    assert probe.cat(world.taxes) == probe.cat(world.key) == "EACCES"


def test_worktree_settings_that_are_absent(world):
    world.host("git config extensions.worktreeConfig true")
    assert world.run("git", "status", "-s") == (0, "", "")


def test_worktree_of_a_sparse_checkout(world):
    world.host("git sparse-checkout set --no-cone '/*'; git config --worktree core.pager cat")
    assert world.sh("git worktree add -q trees/one; git -C trees/one config core.sparseCheckout") == "true\n"


def test_file_system_monitor(world):
    """The git of older systems has no monitor, so a socket stands in for it."""
    connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    name = ".git/fsmonitor--daemon.ipc"
    world.python("import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])", name)
    (world.project / name).unlink()

    with socket.socket(socket.AF_UNIX) as monitor, socket.socket(socket.AF_UNIX) as other:
        for server, path in (monitor, name), (other, "other"):
            server.bind(str(world.project / path))
            server.listen()
        world.python(connect, name)
        world.run("python3", "-c", connect, "other", flags=NO_ASK, status=1)
        for command in "mv", "ln":
            world.run(command, "-f", "other", name, flags=NO_ASK, status=1)


def test_link_file_can_be_read_straight_back(world):
    """A recent git does that. The shell stands in for it, since an older one makes other calls in between."""
    world.host("cp /bin/sh git; mkdir -p .git/worktrees/one")
    script = "f=.git/worktrees/one/commondir; exec 3> $f; echo ../.. >&3; exec 3>&-; read line < $f; echo $line"
    assert world.run("./git", "-c", script).out == "../..\n"
