"""In /tmp, /var/tmp and /dev/shm a run may use what it created, and asks for the rest."""
import os

import pytest

from harness import put

NO_ASK = ["--no-ask"]


@pytest.fixture(params=["/tmp", "/var/tmp", "/dev/shm"])
def name(request, world):
    return world.scratch_name(request.param)


def test_new_names_are_free(world, name, mode):
    probe = world.probe(mode)
    for call in [("append", name, "x"), ("chmod", name, 0o600), ("cat", name), ("unlink", name),
                 ("mkdir", name, 0o700), ("append", name / "a", "text"), ("rename", name / "a", name / "b")]:
        assert probe.attempt(*call) == "ok"
    assert probe.cat(name / "b") == "text"


def test_files_of_other_programs_ask(world, name):
    run = world.start("cat", put(name, "theirs"))
    world.allow(world.request("read", name))
    assert run.finish().out == "theirs"


def test_files_of_other_programs_cannot_be_replaced(world, name):
    put(name, "theirs")
    own, link = world.scratch_name(name.parent), world.scratch_name(name.parent)
    probe = world.probe(flags=NO_ASK)
    assert probe.attempt("append", own, "mine") == "ok"
    for call in ("rename", own, name), ("unlink", name), ("creat", name, 0o600), ("link", name, link):
        assert probe.attempt(*call) == "EACCES"
    world.grant("write", name)
    assert probe.attempt("rename", own, name) == "ok"


def test_what_a_run_created_is_remembered_per_agent_and_project(world, name):
    world.sh(f"echo mine > {name}")
    assert world.probe().cat(name) == "mine\n"
    assert world.probe(flags=NO_ASK, agent="other").cat(name) == "EACCES"
    assert world.probe(flags=NO_ASK, cwd=world.sibling).cat(name) == "EACCES"


def test_name_that_another_program_took_over_is_not_the_runs(world, name):
    probe = world.probe(flags=NO_ASK)
    assert probe.attempt("append", name, "mine") == "ok"
    put(world.scratch_name(name.parent), "theirs").rename(name)
    assert probe.cat(name) == "EACCES"


@pytest.mark.parametrize("prefix", ["tmux-", "ssh-"])
def test_names_that_other_programs_trust_cannot_be_claimed(world, prefix):
    trusted, plain = world.scratch_name("/tmp", prefix), world.scratch_name("/tmp")
    probe = world.probe(flags=NO_ASK)
    assert probe.attempt("mkdir", trusted, 0o700) == "EACCES"
    assert probe.attempt("mkdir", plain, 0o700) == "ok"
    assert probe.attempt("rename", plain, trusted) == "EACCES"


def test_tmp_can_be_listed(world):
    name = put(world.scratch_name("/tmp"))
    assert name.name in world.sh("ls /tmp").splitlines()


def test_semaphore_in_shared_memory(world):
    assert world.python("import multiprocessing as m; print(m.Semaphore().acquire())") == "True\n"


def test_each_run_has_a_private_temporary_folder(world):
    shell = world.start("sh")
    shell.send('echo private > "$TMPDIR/file"; cat "$TMPDIR/file"; echo "$TMPDIR"\n')
    folder = shell.expect(r"private\n(/.+)\n")[1]
    assert world.probe(flags=NO_ASK, agent="other").cat(f"{folder}/file") == "EACCES"
    shell.finish()
    assert not os.path.exists(folder)
