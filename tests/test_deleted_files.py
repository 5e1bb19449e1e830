"""A descriptor of a deleted file leads neither into the user's package store nor into undo's."""
import os

import pytest

from harness import put
from harness.world import TAXES

NO_ASK = ["--no-ask"]
# Each takes the folder FOLDER/a elsewhere.
MOVES = ["mv FOLDER/a out", "mv FOLDER/a $TMPDIR", "mv FOLDER $TMPDIR", "mv FOLDER out; mv out/a $TMPDIR",
         "rmdir FOLDER/a; mv FOLDER $TMPDIR", "mkdir out; mv FOLDER/a out; mv out $TMPDIR"]


@pytest.mark.parametrize("removal, move", [*(("rm $file", move) for move in MOVES),
                                           (":", MOVES[0]), (":", MOVES[1]), ("mv hello.txt $file", MOVES[1])])
def test_package_store_stays_when_the_folder_moves(world, removal, move):
    installed = world.project / "node_modules/a/index.js"
    installed.parent.mkdir(parents=True)
    installed.hardlink_to(world.taxes)

    move = move.replace("FOLDER", "node_modules")
    result = world.run("sh", "-ec", f"file={installed}; exec 3< $file; {removal}; {move}; ! (echo x >> /dev/fd/3)",
                       flags=NO_ASK)
    assert "Permission denied" in result.err
    assert world.taxes.read_text() == TAXES


@pytest.mark.parametrize("move", MOVES)
def test_undo_brings_back_what_was_deleted_when_the_folder_moves(world, move):
    file = put(world.project / "vendor/a/.envrc", "echo old\n")
    os.utime(file, (5, 5))

    move = move.replace("FOLDER", "vendor")
    rewrite = "(echo echo new > /dev/fd/3; touch -d @5 /dev/fd/3) || :"
    world.sh(f"exec 3< {file}; rm {file}; {move}; {rewrite}", flags=NO_ASK)
    world.askfirst("undo")
    assert file.read_text() == "echo old\n"


def test_other_folders_are_still_renamed(world):
    put(world.project / "kept/file")
    put(world.project / "thinned/file")
    assert world.python("""if True:
        import errno, os
        os.unlink("thinned/file")
        os.rename("thinned", "renamed")
        try:
            os.rename("kept", os.environ["TMPDIR"] + "/kept")
        except OSError as error:
            assert error.errno == errno.EXDEV and os.stat(".").st_dev != os.stat(os.environ["TMPDIR"]).st_dev
        print("done")""") == "done\n"


def test_one_run_cannot_change_what_another_has_deleted(world):
    holder = world.start("sh", "-ec", "exec 3< hello.txt; echo ready; read _ || :; echo new > /dev/fd/3; cat <&3")
    holder.expect("ready\n")
    run = world.sh("rm hello.txt; echo $ASKFIRST_RUN").strip()
    assert holder.finish().out.endswith("new\n")

    world.askfirst("undo", run)
    assert (world.project / "hello.txt").read_text() == "hello\n"
