"""The working trees of one repository share its trust and its grants, and no other folder does."""
import pytest

from harness import TAXES, put

NO_ASK = ["--no-ask"]
DOCUMENTS = "[allow]\nread = ~/Documents\n"

# A script, and the two working trees of one repository that it leaves in home.
LAYOUTS = {
    "beside": ("git worktree add -q ../two", "code/proj", "code/two"),
    "inside": ("git worktree add -q .claude/worktrees/two", "code/proj", "code/proj/.claude/worktrees/two"),
    "both-linked": ("git worktree add -q ~/one; git worktree add -q ~/two", "one", "two"),
    "bare": ("git clone -q --bare . ~/x.git; cd ~/x.git; git worktree add -q ~/one; git worktree add -q ~/two",
             "one", "two"),
    "submodule": ("cd ../lib; git -c protocol.file.allow=always submodule -q add ../proj sub; cd sub;"
                  "git worktree add -q ~/two", "code/lib/sub", "two"),
}


@pytest.fixture(autouse=True)
def first_commit(world):
    world.host("git add .; git commit -qm first")


@pytest.fixture(params=LAYOUTS)
def trees(request, world):
    script, one, two = LAYOUTS[request.param]
    world.host(script)
    return world.home / one, world.home / two


@pytest.fixture
def linked(world):
    world.host("git worktree add -q ../linked")
    return world.project.with_name("linked")


def reads_taxes(world, top, **options):
    return world.run("cat", world.taxes, flags=NO_ASK, status=None, cwd=top, **options).out == TAXES


def test_trust_is_shared_both_ways(world, trees):
    for accepted, other in trees, trees[::-1]:
        text = DOCUMENTS + f"net = {accepted.name}.example\n"
        put(accepted / ".askfirst", text)
        put(other / ".askfirst", "# the same rules\n" + text)
        assert not reads_taxes(world, other)
        world.askfirst("trust", cwd=accepted)
        assert reads_taxes(world, other)


def test_branches_with_other_rules_are_trusted_side_by_side(world, linked):
    put(world.project / ".askfirst", DOCUMENTS)
    put(linked / ".askfirst", DOCUMENTS + "net = a.example\n")
    world.askfirst("trust")
    assert not reads_taxes(world, linked)
    world.askfirst("trust", linked)
    assert reads_taxes(world, linked) and reads_taxes(world, world.project)

    world.host("cp ../linked/.askfirst .; git worktree remove -f ../linked")
    assert reads_taxes(world, world.project)


def test_path_that_leads_elsewhere_from_a_worktree_needs_its_own_trust(world, linked):
    world.host("git worktree add -q ~/far")
    for top in world.project, linked, world.home / "far":
        put(top / ".askfirst", "[allow]\nread = ../Documents\nnet = a.example\n")
    world.askfirst("trust")
    assert world.why("net", "a.example", cwd=linked)["verdict"] == "allow"
    assert not reads_taxes(world, world.home / "far")
    world.askfirst("trust", world.home / "far")
    assert reads_taxes(world, world.home / "far")


@pytest.mark.parametrize("claim", [
    "echo gitdir: ~/code/proj/.git > .git",
    "cp ../linked/.git .",
    "ln -s ../linked/.git .",
    "ln -s ../proj/.git .",
    "mkdir .git; echo ~/code/proj/.git > .git/commondir; echo $PWD/.git > .git/gitdir; cp ../proj/.git/HEAD .git",
    "cp -r ../proj/.git ../mine; echo $PWD/.git > ../mine/worktrees/linked/gitdir;"
    "echo gitdir: ../mine/worktrees/linked > .git; git config -f ../mine/config core.worktree ~/code/proj"])
def test_folder_that_only_claims_to_be_a_worktree_gains_nothing(world, linked, claim):
    claimant = put(world.home / "code/claimant/.askfirst", DOCUMENTS).parent
    world.host(claim, cwd=claimant)
    for top in world.project, linked:
        put(top / ".askfirst", DOCUMENTS)
    world.askfirst("trust")
    world.grant("read", world.documents, "--project", world.project)
    assert not reads_taxes(world, claimant)
    assert reads_taxes(world, linked)


def test_answer_for_the_project_is_shared_both_ways(world, trees):
    for asking, other in trees, trees[::-1]:
        assert not reads_taxes(world, other)
        run = world.start("cat", world.taxes, cwd=asking)
        world.allow(world.request("read", world.documents), "project")
        run.finish()
        assert reads_taxes(world, other)
        assert world.why("read", world.taxes, cwd=other)["verdict"] == "allow"
        assert not reads_taxes(world, world.sibling)
        [grant] = world.listing("grants")
        world.askfirst("revoke", grant["id"])


def test_grant_settles_a_worktrees_request_and_a_deny_holds_there(world, linked):
    run = world.start("cat", world.taxes, cwd=linked)
    world.request("read", world.documents)
    world.grant("read", world.documents, "--project", world.project)
    assert run.finish().out == TAXES
    world.grant("read", world.taxes, "--deny", "--project", linked)
    assert not reads_taxes(world, world.project) and not reads_taxes(world, linked)


def test_agent_that_is_named_after_its_project_keeps_its_grants(world, linked):
    run = world.start("sh", "-c", f"cat {world.taxes}", agent=None)
    world.allow(world.request("read", world.documents), "project")
    run.finish()
    assert world.sh(f"cat {world.taxes}", agent=None, cwd=linked) == TAXES


def test_grant_for_a_worktree_leaves_its_top_guarded(world, linked):
    world.grant("write", linked, "--project", world.project)
    probe = world.probe(flags=NO_ASK, cwd=linked)
    assert [probe.attempt("append", name, "x") for name in ("hello.txt", "HEAD")] == ["ok", "EACCES"]
