"""
What the user has downloaded serves a run that cannot reach the registry, and the run cannot change it.
tests/agents/test_package_managers.py has the heavier tools.
"""
import contextlib
import os
import shutil
import time
from pathlib import Path

import pytest

from harness import put
from harness.packages import Untouched, publish_crate, publish_go, publish_npm, publish_wheel
from harness.registry import Registry

NO_ASK = ["--no-ask"]


@pytest.fixture
def registry(world):
    with contextlib.closing(Registry(world.root / "site")) as made:
        yield made


# Real tools

def test_npm(world, registry):
    for name in "first", "second", "third":
        publish_npm(registry.site, registry.url, name)
    world.env |= {"npm_config_registry": registry.url, "npm_config_audit": "false",
                  "npm_config_update_notifier": "false"}
    put(world.project / "package.json", "{}")
    world.host("npm install first; rm -r node_modules")

    with Untouched(world.home / ".npm"):
        assert "warn" not in world.run("npm", "ci", "--offline").err.lower()
        world.sh("npm install second", flags=registry.flags)

    world.host("npm install third")
    assert world.sh("""npm ci --offline >&2; node -p '["first", "second", "third"].map(n => require(n)).join()'
                    """) == "first,second,third\n"


@pytest.mark.parametrize("variable, below", [(None, ""), ("GOPATH", "pkg/mod"), ("GOMODCACHE", "")])
def test_go(world, registry, variable, below):
    for name in "first", "second":
        publish_go(registry.site, name)
    world.env |= {"GOPROXY": registry.url, "GONOSUMDB": "example.org", "GOFLAGS": "-buildvcs=false"}
    cache = world.home / "go/pkg/mod"
    if variable:
        world.env[variable] = str(world.home / "moved")
        cache = world.home / "moved" / below
    put(world.project / "go.mod", "module app\ngo 1.19\n")
    put(world.project / "a.go", 'package app\nimport "example.org/first"\nconst Name = first.Name\n')
    world.host("go get example.org/first@v1.0.0")

    with Untouched(cache):
        assert world.sh("GOPROXY=off go build; echo $GOPROXY") == registry.url + "\n"
        world.sh("go get example.org/second@v1.0.0", flags=registry.flags)
    world.host("go mod download; go mod verify")


def test_pip(world, registry):
    first, second = (f"{registry.url}/{publish_wheel(registry.site, name)}" for name in ("first", "second"))
    put(world.home / ".config/pip/pip.conf", "[global]\ntrusted-host = 127.0.0.1\nno-index = true\n")
    world.host(f"python3 -m pip download {first}; rm *.whl")

    with Untouched(world.home / ".cache/pip"):
        world.sh(f"python3 -m pip install --target lib {first}")
        world.sh(f"python3 -m pip install --target lib {second}", flags=registry.flags)
    assert world.sh("cd lib; python3 -c 'import first, second; print(first.name, second.name)'") == "first second\n"


@pytest.mark.parametrize("folder", [".cargo", "moved/cargo"])
def test_cargo(world, registry, folder):
    for name in "first", "second":
        publish_crate(registry.site, registry.url, name)
    index, home = registry.site / "index", world.home / folder
    world.host("git init -q; git add .; git commit -qm index", cwd=index)
    if folder != ".cargo":
        world.env["CARGO_HOME"] = str(home)
    put(home / "config.toml",
        f"[source.crates-io]\nreplace-with = 'here'\n[source.here]\nregistry = 'file://{index}'\n")
    manifest = put(world.project / "Cargo.toml",
                   "[package]\nname = 'app'\nversion = '1.0.0'\n[dependencies]\nfirst = '1'\n")
    put(world.project / "src/main.rs", 'fn main() { print!("{}", first::NAME) }\n')
    world.host("cargo fetch")
    tool = put(home / "bin/tool", "#!/bin/sh\necho ran\n", 0o755)

    with Untouched(home):
        assert world.sh(str(tool)) == "ran\n"
        assert world.sh("cargo run --offline") == "first"
        manifest.write_text(manifest.read_text() + "second = '1'\n")
        world.sh("cargo fetch", flags=[*registry.flags, "--read", index])

    # Cargo deletes old downloads by itself, and would write a new one through a link that was left.
    shutil.rmtree(home / "registry")
    world.sh("cargo fetch", flags=[*registry.flags, "--read", index])


# The mirror, with `cat` as the tool

PROFILE = """[cache]
variable = TOOL_CACHE
yours = ~/.cache/tool
share = data
skip = *.lock
copy = data/index
whole = data/unpacked
command = cat
"""


@pytest.fixture
def users(world):
    """The user's cache."""
    put(world.config / "tester.ini", PROFILE)
    folder = world.home / ".cache/tool"
    for name in "data/a/file", "data/index", "data/unpacked/file", "data/a.lock", "token":
        put(folder / name, name + "\n")
    return folder


def own_folder(world, **options):
    return Path(world.sh("echo $TOOL_CACHE", **options).strip())


def test_nothing_is_mirrored_until_the_tool_starts(world, users):
    own = own_folder(world)
    assert not own.exists()

    assert world.sh("cd ~; cat $TOOL_CACHE/data/a/file") == "data/a/file\n"
    assert {str(path.relative_to(own)): path.is_symlink() for path in [*own.glob("*"), *own.glob("data/*")]} == {
        "data": False, "data/a": False, "data/index": False, "data/unpacked": True}


@pytest.mark.kernel
def test_run_cannot_change_the_users_cache(world, users, mode):
    own = own_folder(world)
    world.run("cat", own / "data/index")
    world.grant("write", world.home / ".cache")
    probe = world.probe(mode)
    assert probe.attempt("append", world.home / ".cache/other", "x") == "ok"

    with Untouched(users):
        for top in users, own:
            calls = [("append", top / "data/a/file", "x"), ("chmod", top / "data/a/file", 0o777),
                     ("truncate", top / "data/a/file", 0), ("append", top / "data/unpacked/new", "x"),
                     ("unlink", top / "data/unpacked/file"), ("link", top / "data/unpacked/file", "hard")]
            assert {probe.attempt(*call) for call in calls} == {"EACCES"}
        assert probe.attempt("rename", users, users.with_name("old")) == "EACCES"

        assert probe.attempt("append", own / "data/index", "x") == probe.attempt("unlink", own / "data/a/file") == "ok"


@pytest.mark.parametrize("script, changed", [
    ("ln node_modules/a/index.js out; echo x >> out", "out"),
    ("mv node_modules/a/index.js out; echo x >> out", "out"),
    ("mv node_modules out; echo x >> out/a/index.js", "out/a/index.js"),
    ("mv node_modules $TMPDIR; echo x >> $TMPDIR/node_modules/a/index.js; mv $TMPDIR/node_modules .",
     "node_modules/a/index.js"),
    ("chmod 700 node_modules/a/index.js; echo x >> node_modules/a/index.js", "node_modules/a/index.js"),
    ("exec 3< node_modules/a/index.js; rm node_modules/a/index.js; ! (echo x >> /dev/fd/3); (cat <&3; echo x) > out",
     "out"),
])
def test_hard_link_from_the_cache_leads_back_by_no_other_way(world, users, script, changed):
    installed = world.project / "node_modules/a/index.js"
    installed.parent.mkdir(parents=True)
    installed.hardlink_to(users / "data/a/file")
    with Untouched(users):
        world.sh(script)
    assert (world.project / changed).read_text() == "data/a/file\nx\n"


@pytest.mark.kernel
@pytest.mark.parametrize("call, text", [(("append", "x"), "data/a/file\nx"), (("truncate", 4), "data")])
def test_file_that_is_hard_linked_from_the_cache_is_copied_before_it_is_written(world, users, mode, call, text):
    installed, ordinary = world.project / "node_modules/a/index.js", world.project / "second-name"
    installed.parent.mkdir(parents=True)
    installed.hardlink_to(users / "data/a/file")
    ordinary.hardlink_to(world.project / "hello.txt")

    probe = world.probe(mode)
    with Untouched(users):
        assert probe.attempt(call[0], installed, call[1]) == probe.attempt(call[0], ordinary, call[1]) == "ok"
    assert (installed.read_text(), os.listdir(installed.parent)) == (text, ["index.js"])
    assert ordinary.samefile(world.project / "hello.txt")

    probe.finish()
    world.askfirst("undo")
    assert installed.read_text() == "data/a/file\n"


@pytest.mark.kernel
def test_only_the_shares_can_be_read(world, users):
    probe = world.probe(flags=NO_ASK)
    assert [probe.cat(users / name) for name in ("data/index", "token")] == ["data/index\n", "EACCES"]
    assert "tester.ini:4" in world.why("read", users / "data/index")["origin"]


@pytest.mark.kernel
def test_mirror_follows_the_users_cache_and_keeps_the_agents_files(world, users):
    own = own_folder(world)
    world.sh("cat /dev/null; echo mine > $TOOL_CACHE/data/b")
    put(users / "data/b", "theirs\n")
    put(users / "data/c", "new\n")
    os.utime(put(users / "data/index", "newer\n"), (0, time.time() + 10))
    shutil.rmtree(users / "data/a")

    assert world.sh("cd $TOOL_CACHE/data; cat b c index") == "mine\nnew\nnewer\n"
    assert os.listdir(own / "data/a") == []


@pytest.mark.parametrize("way", ["once", "unit"])
def test_folder_whose_files_belong_together_goes_as_a_whole(world, users, way):
    put(world.config / "tester.ini", PROFILE + f"link = data/a/*\n{way} = data/a\n")
    assert world.sh("cat $TOOL_CACHE/data/a/file; touch $TOOL_CACHE/data/a/derived") == "data/a/file\n"
    shutil.rmtree(users / "data/a")
    assert world.sh("cat /dev/null; ls -A $TOOL_CACHE/data") == "index\nunpacked\n"


def test_stamp_spares_the_walk(world, users):
    put(world.config / "tester.ini", PROFILE + "stamp = token\n")
    os.utime(users / "token", (1000, 1000))
    world.run("cat", "/dev/null")
    put(users / "data/new", "new\n")
    world.run("cat", own_folder(world) / "data/new", status=1)

    os.utime(users / "token", (2000, 2000))
    assert world.run("cat", own_folder(world) / "data/new").out == "new\n"


def test_denied_cache_is_not_mirrored(world, users):
    grant = world.grant("read", users / "data/index", "--deny")
    world.run("cat", own_folder(world) / "data/index", status=1)
    assert not own_folder(world).exists()

    world.askfirst("revoke", grant)
    world.run("cat", own_folder(world) / "data/index")


@pytest.mark.parametrize("name", [".", "data", "data/a", "data/index"])
def test_mirror_follows_no_symlink_in_the_agents_folder(world, users, name):
    link = own_folder(world) / name
    target = world.taxes if name == "data/index" else world.documents
    world.sh(f"mkdir -p {link.parent}; ln -s {target} {link}")
    with Untouched(world.documents):
        world.run("cat", "/dev/null")


def test_folder_that_cannot_be_filled_is_named(world, users):
    own = own_folder(world)
    own.mkdir(0o500)
    assert world.run("sh", "-c", "cat /dev/null; cat /dev/null").err.count(f"{own} cannot be filled") == 1


# The user's own variables

def test_users_variable_says_where_the_cache_is(world, users):
    put(world.home / "moved/data/a/file", "moved\n")
    script = "cat $TOOL_CACHE/data/a/file"
    assert world.sh(script) == "data/a/file\n"
    assert world.sh(script, env={"TOOL_CACHE": str(world.home / "moved")}) == "moved\n"


def test_values_that_work_inside_a_run_stay(world, users):
    for value in "off", ".cache", str(world.project / "cache"):
        assert str(own_folder(world, env={"TOOL_CACHE": value})) == value
    assert own_folder(world, env={"TOOL_CACHE": str(users)}, flags=["--env", "TOOL_CACHE"]) == users


def test_variable_cannot_open_home(world):
    result = world.run("cat", world.taxes, env={"UV_CACHE_DIR": str(world.home)}, flags=NO_ASK, status=1)
    assert f"{world.home} is not shared with the run" in result.err
    assert world.run("cat", world.taxes, env={"UV_CACHE_DIR": str(world.documents)}).out


def test_cache_behind_a_link_in_the_project_is_not_shared(world, users):
    (world.project / "link").symlink_to(world.documents)
    (world.home / ".cache/uv").symlink_to(world.project / "link")
    assert "a run could have made" in world.run("cat", world.taxes, flags=NO_ASK, status=1).err


def test_options_and_lists_are_added_to(world):
    given = {"MAVEN_ARGS": "-B -T4", "MAVEN_OPTS": "-Xmx1g", "GOPATH": f"{world.home}/work"}
    arguments, options, path = world.run("printenv", *given, env=given).out.splitlines()
    own = f"{world.home}/.cache/askfirst/agent-tester"
    assert arguments.startswith(f"-B -T4 -Dmaven.repo.local={own}/")
    assert options == "-Xmx1g " + arguments.split()[-1]
    assert path == f"{own}/gopath:{world.home}/work"


@pytest.mark.parametrize("text, words", [
    ("share = data", "start a cache with variable"), ("variable = A\nshare = ../x", "no path inside the cache"),
    ("variable = A\nyours = cache", "start the folder with"), ("variable = A\ncommand = /bin/x", "no folder"),
    ("variable = A\nlist = maybe", "true or false"), ("variable = A\nshared = x", "unknown key")])
def test_slips_stop_the_run(world, text, words):
    put(world.config / "tester.ini", f"[cache]\n{text}\n")
    error = world.run("true", status=125).err
    assert f"tester.ini:{len(text.splitlines()) + 1}: " in error and words in error
