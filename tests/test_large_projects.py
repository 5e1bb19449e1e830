"""The scan for secrets remembers a large project's folders, and checks them on several threads."""
import time

from harness import put, wait_for

FOLDERS = 1000
SETTLED_SECONDS = 2  # A folder that has changed more recently is not remembered.


def test_secret_in_a_remembered_folder_seals_the_next_run(world):
    for number in range(FOLDERS):
        put(world.project / str(number // 50) / str(number) / "notes", "plain\n")
    planted = time.time()
    wait_for(lambda: time.time() > planted + SETTLED_SECONDS + 0.1, "the folders to settle")
    assert world.sh("cat 0/0/notes") == "plain\n"
    remembered = b"".join(path.read_bytes() for path in (world.state / "surveys").iterdir())
    assert all(f"/{number // 50}/{number}\0".encode() in remembered for number in range(FOLDERS))

    for number in 0, 63, 64, 500, FOLDERS - 1:
        secret = put(world.project / str(number // 50) / str(number) / ".env", "TOKEN=made-up-4f9c2e7a1b\n")
        assert world.run("cat", secret.with_name("notes"), secret, flags=["--no-ask"], status=1).out == "plain\n"
        assert "made-up" in world.run("cat", secret, flags=["--no-ask", "--read", secret]).out
        secret.unlink()
