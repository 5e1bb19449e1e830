"""changes and checkpoint, where a folder has taken another's place or a new name."""
from harness import put
from harness.trees import Shell, picture


def test_files_of_a_swapped_folder_are_listed_once(world):
    for name in "edited", "gone", "sub/edited":
        put(world.project / "folder" / name, "old\n")
    before = picture(world.project)
    world.sh("cp -r folder new; cd new; echo new >> edited; echo new >> sub/edited; rm gone; echo new > made; cd ..;"
             "rm -r folder; mv new folder")

    rows = [(row["change"], row["name"], row.get("from")) for row in world.listing("changes")]
    assert rows == [("changed", "folder/", None), ("changed", "folder/edited", None), ("deleted", "folder/gone", None),
                    ("created", "folder/made", None), ("changed", "folder/sub/", None),
                    ("changed", "folder/sub/edited", None)]
    diff = world.askfirst("changes", "--diff").out
    assert "--- a/folder/edited\n+++ b/folder/edited\n@@ -1 +1,2 @@\n old\n+new\n" in diff

    world.askfirst("undo")
    assert picture(world.project) == before


def test_checkpoint_finds_a_live_run_whose_project_was_renamed(world):
    run = Shell(world)
    run("echo new > hello.txt")
    renamed = world.project.rename(world.project.with_name("renamed"))

    assert world.askfirst("checkpoint", cwd=renamed).out == f"{run.id}_1\n"
    assert "no run is live" in world.askfirst("checkpoint", cwd=world.sibling, status=1).err
    world.askfirst("rewind", "0", cwd=renamed)
    assert (renamed / "hello.txt").read_text() == "hello\n"

    world.project = renamed
    run.finish()
    assert not list(world.state.glob("live/*"))
