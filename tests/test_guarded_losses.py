"""A change to a guarded file that fails, or is refused, costs the user no file."""
import pytest

from harness import put
from harness.world import TAXES
from test_undo_store import MIB, fill, small_disk  # noqa: F401

NO_ASK = ["--no-ask"]


def test_draft_that_has_no_room_leaves_the_old_content(world, small_disk):  # noqa: F811
    file = put(small_disk / "proj/.envrc", "old\n")
    run = world.start("sh", "-c", "yes | head -c 100000 > .envrc")
    request = world.request("write")
    fill(small_disk)

    world.allow(request, "once")
    assert "keeps its old content" in run.finish().err
    assert file.read_text() == "old\n"


def test_draft_gives_way_to_a_large_file_that_the_user_has_saved(world):
    file = put(world.project / ".envrc", "old\n")
    run = world.start("sh", "-c", "echo new > .envrc")
    request = world.request("write", file)
    file.write_bytes(bytes(5 * MIB))

    world.allow(request)
    assert "changed by someone else" in run.finish().err
    assert file.stat().st_size == 5 * MIB


def test_draft_leaves_a_hard_link_outside_the_project_alone(world):
    file = world.project / ".envrc"
    file.hardlink_to(world.taxes)
    run = world.start("sh", "-c", "echo new > .envrc")

    world.allow(world.request("write", file), "once")
    run.finish()
    assert (file.read_text(), world.taxes.read_text()) == ("new\n", TAXES)


@pytest.mark.parametrize("prepare, name, error", [(":", ".envrc/", "Not a directory"),
                                                  ("mkdir .envrc", ".envrc", "Is a directory")])
def test_rename_that_fails_keeps_its_source(world, prepare, name, error):
    world.host(f"echo known > .envrc; git add .; git commit -qm first; mv .envrc source; {prepare}")
    assert error in world.run("python3", "-c", f"import os; os.rename('source', '{name}')", status=1).err
    assert (world.project / "source").read_text() == "known\n"


@pytest.mark.parametrize("prepare, error", [(":", None), ("mount --bind .envrc .envrc", "busy"),
                                            ("chmod 500 folder", "Permission denied")])
def test_rename_onto_a_guarded_file_changes_both_names_or_neither(world, prepare, error):
    """A file that is mounted into a container cannot be replaced."""
    world.host("echo known > .envrc; git add .; git commit -qm first; echo old > .envrc")
    source = put(world.project / "folder/source", "known\n")
    world.run("true")  # so that the daemon does not start inside the namespace

    script = f"{prepare}; setpriv --inh-caps=-all --ambient-caps=-all askfirst run --no-ask -- mv {source} .envrc"
    in_namespace = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
    result = world.spawn(*in_namespace, "sh", "-ec", script).finish(1 if error else 0)
    assert not error or error in result.err
    assert source.exists() == bool(error)
    assert (world.project / ".envrc").read_text() == ("old\n" if error else "known\n")


def test_git_configuration_comes_back_when_its_replacement_is_refused(world):
    config = world.project / ".git/config"
    before = config.read_text()
    result = world.run("sh", "-c", "rm .git/config; cp hello.txt .git/config", flags=NO_ASK, status=1)
    assert "was put back" in result.err
    assert config.read_text() == before
