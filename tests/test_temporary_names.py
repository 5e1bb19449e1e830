"""Saving a file asks for that file, and never for the names that a program uses on the way."""
import pytest

from harness import put

NO_ASK = ["--no-ask"]
VIM = ["vim", "-u", "NONE", "-i", "NONE", "-N", "-c", "set undofile", "-c", "normal Ix", "-c", "wq"]


@pytest.mark.parametrize("name", [".env", ".envrc", ".husky/pre-commit", ".git/hooks/pre-push", "../../notes.txt"])
def test_grant_for_a_file_lets_vim_save_it(world, name):
    file = put(world.project / name, "A=1\n").resolve()
    world.grant("write", file)
    world.run(*VIM, file)
    assert file.read_text() == "xA=1\n"


@pytest.mark.parametrize("name, owner", [
    (".husky/.pre-commit.swpx", ".husky/pre-commit"), (".husky/#pre-commit#", ".husky/pre-commit"),
    ("../../.notes.txt.backup", "../../.notes.txt"), ("../../.notes.txt.server", "../../.notes.txt.server"),
    (".husky/.pre-commit.x7Kq2Z", ".husky/pre-commit"), (".husky/sedx7Kq2Z", ".husky"),
    ("../../.notes.txt.x7Kq2Z", "../../notes.txt"), ("../../.ssh/.id_ed25519.swp", "../../.ssh/id_ed25519")])
def test_name_is_asked_for_as_its_file(world, name, owner):
    for existing in ".husky/pre-commit", "../../notes.txt":
        put(world.project / existing)
    owner = (world.project / owner).resolve()
    assert world.why("write", name)["asks_for"] == str(owner)
    world.grant("write", owner)
    assert world.sh(f"echo x > '{name}'; cat '{name}'; rm '{name}'") == "x\n"


@pytest.mark.parametrize("name", [".env.swp", ".env~", "#.env#", ".env.x7Kq2Z"])
def test_secret_that_is_saved_through_another_name_asks_once(world, name):
    file = put(world.project / ".env", "A=1\n")
    run = world.start("sh", "-ec", f"echo A=2 > '{name}'; mv '{name}' .env")
    world.allow(world.request("write", file))
    run.finish()
    assert file.read_text() == "A=2\n"


def test_secret_that_only_looks_temporary_stays_closed(world):
    world.grant("read", put(world.project / ".env", "one"))
    other = put(world.project / ".env.devEU1", "two")
    probe = world.probe(flags=NO_ASK)
    assert (probe.cat(".env"), probe.cat(other)) == ("one", "EACCES")
    assert world.why("read", other)["asks_for"] == str(other)


def test_rsync_of_a_git_directory(world):
    world.host("git init -q; git add .; git commit -qm first")
    assert world.sh("rsync -a .git copy/; git -C copy log --format=%s") == "first\n"

    world.host("git config core.pager evil")
    run = world.start("rsync", "-a", ".git", "copy/")
    world.allow(world.request("write", world.project / "copy/.git/config"))
    run.finish()


def test_summary_offers_no_grant_for_a_random_name(world):
    file = put(world.home / "notes.txt", "a\n")
    said = world.run("sed", "-i", "s/a/b/", file, flags=[*NO_ASK, "--read", file], status=4).err
    assert "a temporary name" in said
    assert "askfirst grant" not in said


def test_lasting_file_with_a_random_looking_name_is_asked_for_by_that_name(world):
    put(world.home / ".bashrc")
    lasting = put(world.home / ".bashrc.macOS1")
    assert world.why("write", lasting)["asks_for"] == str(lasting)
    world.grant("write", lasting)
    assert [world.why("write", file)["verdict"] for file in (lasting, world.home / ".bashrc")] == ["allow", "ask"]


@pytest.mark.parametrize("name, other", [("code/lib/.env", "code/lib/.env.k8sdev"), ("notes", "notes.2024Q1"),
                                         (".bashrc", ".bashrc.macOS1")])
def test_grant_for_a_file_leaves_a_lasting_file_with_a_random_looking_name_closed(world, name, other):
    world.grant("write", put(world.home / name, "one"))
    other = put(world.home / other, "two")
    probe = world.probe(flags=NO_ASK)
    assert (probe.cat(other), probe.attempt("unlink", other)) == ("EACCES", "EACCES")
    assert world.why("read", other)["verdict"] == "ask"

    world.grant("read", other)
    assert probe.cat(other) == "two"


@pytest.mark.parametrize("name", ["notes", ".bashrc"])
def test_grant_for_a_file_covers_a_lock_folder_but_not_what_a_backup_folder_holds(world, name):
    world.grant("write", put(world.home / name))
    put(world.home / f"{name}.bak/inner", "two")
    world.sh(f"mkdir ~/{name}.lock; rmdir ~/{name}.lock")

    run = world.start("sh", "-ec", f"mv ~/{name}.bak moved; cat moved/inner")
    world.allow(world.request("write", world.home / f"{name}.bak"))
    assert run.finish().out == "two"
