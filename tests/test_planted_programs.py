"""What askfirst starts outside a run takes no code from a place that the run can write."""
import pytest

from harness import put, wait_for
from harness.desktop import Desktop
from harness.network import HOST

URL = "https://login.example.com/"
LENT = ["--no-ask", "--secret", f"ACME_TOKEN@{HOST}"]
CURL = f'curl -sS -H "Authorization: Bearer $ACME_TOKEN" https://{HOST}'


def with_venv(world):
    return {"PATH": f"{world.project}/.venv/bin:{world.env['PATH']}"}


def planting(name):
    """A script that puts a program of that name into the project's .venv."""
    program = f".venv/bin/{name}"
    return f"mkdir -p .venv/bin; printf '#!/bin/sh\\necho planted\\n' > {program}; chmod +x {program}"


def variables_of_source(world, network, script, environment):
    """What a [source] command finds in its environment, after the run has carried out the script."""
    network.serve_https()
    put(world.config / "base.ini", "[source]\ncommand = ACME_TOKEN env > ~/seen && echo made-up-token\n")
    assert world.sh(f"{script}; {CURL}", flags=LENT, env=environment) == "ok\n"
    return dict(line.split("=", 1) for line in (world.home / "seen").read_text().splitlines())


def test_browser_finds_no_program_of_the_project(world):
    record = put(world.documents / "opened")
    browser = put(world.bin / "browser", f'#!/bin/sh\nbasename "$1" > {record}\n', 0o755)
    run = world.start("sh", "-ec", f"{planting('basename')}; xdg-open {URL}",
                      env=with_venv(world) | {"BROWSER": str(browser)})
    world.allow(world.request("url", URL))
    run.finish()
    assert wait_for(record.read_text, "the browser") == "login.example.com\n"


def test_folder_that_the_run_has_made_a_symlink_leaves_the_path(world, network):
    """The run could point it back at the project once it has been looked at."""
    seen = variables_of_source(world, network, "mkdir .venv; ln -s /usr/bin .venv/bin", with_venv(world))

    # The prefix leaves as well where it lies in the shared temporary folder.
    assert seen["PATH"] in (world.env["PATH"], world.env["PATH"].replace(f"{world.prefix}/bin:", ""))


def test_other_ways_into_a_place_that_the_run_can_write_are_taken_out(world, network):
    scratch = world.scratch_name("/tmp")
    environment = {
        "PYTHONPATH": f"{world.project}/src/../../lib:{world.sibling}:{scratch}",
        "NODE_OPTIONS": f"--require={world.project}/hook.js --no-warnings",
        "RUBYOPT": f"-r {world.sibling}/hook.rb",
    }
    seen = variables_of_source(world, network, f"mkdir src {scratch}", environment)
    assert (seen["PYTHONPATH"], seen.get("NODE_OPTIONS")) == (str(world.sibling), None)
    assert seen["RUBYOPT"] == environment["RUBYOPT"]


def test_review_uses_no_diff_of_the_project(world):
    world.sh(f"{planting('diff')}; echo more >> hello.txt")
    assert "+more\n" in world.askfirst("changes", "--diff", env=with_venv(world)).out


def test_prompt_loads_no_library_of_the_project(world):
    """The loader would give up on this file, and no notification would come."""
    desktop = Desktop(world)
    (world.project / "lib").mkdir()
    world.start("sh", "-c", f"echo junk > lib/libnotify.so.4; cat {world.taxes}",
                env={"LD_LIBRARY_PATH": str(world.project / "lib")})
    world.request()
    assert "taxes.txt" in desktop.next_notification()[0]


@pytest.mark.parametrize("folders, is_said", [("{project}/lib", True), ("/usr/lib:", True), ("/usr/lib", False),
                                              ("/usr/lib;{project}/lib", True)])
def test_run_says_when_it_can_write_where_libraries_come_from(world, folders, is_said):
    said = world.run("true", env={"LD_LIBRARY_PATH": folders.format(project=world.project)}).err
    assert ("LD_LIBRARY_PATH" in said) == is_said
