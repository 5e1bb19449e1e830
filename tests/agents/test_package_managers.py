"""
The heavier package managers install from the user's cache with no registry in reach, in turn with installs outside.
scripts/check-agents runs this. pnpm and Playwright come from npm, and the others from the folders in TOOLS_PATH.
"""
import contextlib
import json
import os
import shutil
from pathlib import Path

import pytest

from harness import put
from harness.packages import Untouched, publish_crate, publish_npm, publish_wheel, write_zip
from harness.registry import Registry

MODULES = Path(os.environ["AGENT_MODULES"])


@pytest.fixture
def registry(world):
    with contextlib.closing(Registry(world.root / "site")) as made:
        yield made


@pytest.fixture(autouse=True)
def tools(world):
    """The tools lie outside home, in folders that a run may execute."""
    folders = [folder for folder in os.environ.get("TOOLS_PATH", "").split(":") if folder]
    world.env["PATH"] = ":".join([str(world.bin), *folders, world.env["PATH"]])
    put(world.config / "tester.ini",
        "[allow]\n" + "".join(f"exec = {Path(folder).parent}\n" for folder in [MODULES, *folders]))


def need(world, name):
    found = shutil.which(name, path=world.env["PATH"])
    assert found, f"{name} is not in TOOLS_PATH"
    return Path(found)


@pytest.mark.parametrize("starts_inside", [False, True])
@pytest.mark.parametrize("version", ["pnpm10", "pnpm11"])
def test_pnpm(world, registry, version, starts_inside):
    for name in "first", "second", "third", "fourth":
        publish_npm(registry.site, registry.url, name)
    (world.bin / "pnpm").symlink_to(min((MODULES / version).glob("bin/pnpm.[cm]js")))
    world.env |= {"npm_config_update_notifier": "false", "pnpm_config_update_notifier": "false"}
    web = put(world.project / "web/package.json", "{}").parent
    put(web / ".npmrc", f"registry={registry.url}\n")
    if starts_inside:
        world.run("pnpm", "add", "fourth", cwd=web, flags=registry.flags)
    world.host("pnpm add first", cwd=web)

    with Untouched(world.home / ".local/share/pnpm", world.home / ".cache/pnpm"):
        if not starts_inside:
            world.sh("rm -r node_modules; pnpm install --offline", cwd=web)
        world.sh("pnpm --dir web add second", flags=registry.flags)
    world.host("pnpm add third", cwd=web)

    with Untouched(world.home / ".local/share/pnpm", world.home / ".cache/pnpm"):
        world.sh("pnpm remove second third; rm -r node_modules; pnpm install --offline; pnpm add --offline third",
                 cwd=web)
    assert world.host("find node_modules -name index.js ! '(' -type f -links 1 ')'", cwd=web) == ""
    world.host("pnpm install --offline; pnpm add second", cwd=web)
    assert world.sh("""node -p '["first", "second", "third"].map(n => require(n)).join()'""",
                    cwd=web) == "first,second,third\n"
    assert str(world.home / ".cache") not in world.host("cat pnpm-lock.yaml node_modules/.modules.yaml", cwd=web)


def python_project(world, registry, extra=""):
    for name in "first", "second", "third":
        publish_wheel(registry.site, name)
    put(world.project / "pyproject.toml", f"[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\n{extra}")


def test_uv(world, registry):
    need(world, "uv")
    python_project(world, registry)
    world.env |= {"UV_DEFAULT_INDEX": f"{registry.url}/simple", "UV_PYTHON": "/usr/bin/python3"}
    world.host("uv add first; rm -r .venv uv.lock")

    with Untouched(world.home / ".cache/uv"):
        assert "warning: Failed" not in world.run("uv", "sync", "--offline").err
        world.sh("uv add second", flags=registry.flags)
    world.host("uv add third")

    with Untouched(world.home / ".cache/uv"):
        assert world.sh("rm -r .venv; uv run --offline python -c 'import first, second, third; print(third.name)'"
                        "; uv cache prune; uv cache clean") == "third\n"


def test_poetry(world, registry):
    need(world, "poetry")
    python_project(world, registry, "[tool.poetry]\npackage-mode = false\n"
                   f"[[tool.poetry.source]]\nname = 'here'\nurl = '{registry.url}/simple'\n")
    world.env["POETRY_KEYRING_ENABLED"] = "false"
    world.host("poetry add first")
    [environment] = (world.home / ".cache/pypoetry/virtualenvs").glob("app-*")

    with Untouched(world.home / ".cache/pypoetry"):
        assert world.sh("poetry install >&2; poetry run python -c 'import first; print(first.name)'") == "first\n"
        world.sh("POETRY_VIRTUALENVS_PATH=$TMPDIR poetry install")

    run = world.start("poetry", "add", "second", flags=registry.flags)
    world.allow(world.request("write", environment))
    run.finish()
    world.host("poetry run python -c 'import first, second'")


def test_cargo_with_a_sparse_index(world, registry):
    publish_crate(registry.site, registry.url, "first")
    put(world.home / ".cargo/config.toml",
        f"[source.crates-io]\nreplace-with = 'here'\n[source.here]\nregistry = 'sparse+{registry.url}/index/'\n")
    put(world.sibling / "Cargo.toml", "[package]\nname = 'lib'\nversion = '1.0.0'\n")
    put(world.sibling / "src/lib.rs", 'pub const NAME: &str = "lib";\n')
    world.host("git add .; git commit -qm first", cwd=world.sibling)
    manifest = put(world.project / "Cargo.toml", "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n"
                   f"[dependencies]\nfirst = '1'\nlib.git = 'file://{world.sibling}'\n")
    put(world.project / "src/main.rs", 'fn main() { print!("{} {}", first::NAME, lib::NAME) }\n')
    world.host("cargo fetch")

    with Untouched(world.home / ".cargo"):
        assert world.sh("cargo run --offline") == "first lib"
        publish_crate(registry.site, registry.url, "second")
        manifest.write_text(manifest.read_text() + "second = '1'\n")
        world.sh("cargo update first; cargo build", flags=registry.flags)


def publish_jar(site, name):
    folder = site / f"org/example/{name}/1.0"
    write_zip(folder / f"{name}-1.0.jar", {"name.txt": name})
    put(folder / f"{name}-1.0.pom", pom(name))


def pom(name, more=""):
    return (f"<project><modelVersion>4.0.0</modelVersion><groupId>org.example</groupId><artifactId>{name}</artifactId>"
            f"<version>1.0</version><packaging>pom</packaging>{more}</project>")


@pytest.mark.parametrize("program", ["mvn", "/usr/bin/mvn"])
def test_maven(world, registry, program):
    """A parent is resolved with no plug-in."""
    def depend_on(name):
        publish_jar(registry.site, name)
        put(world.project / "pom.xml", pom("app", f"""
            <parent><groupId>org.example</groupId><artifactId>{name}</artifactId><version>1.0</version></parent>
            <repositories><repository><id>central</id><url>{registry.url}</url></repository></repositories>"""))

    # Java takes home from the user database.
    world.env |= {"MAVEN_ARGS": "--batch-mode", "MAVEN_OPTS": f"-Duser.home={world.home}"}
    need(world, program)
    depend_on("first")
    world.host(f"{program} validate")

    with Untouched(world.home / ".m2"):
        world.sh(f"{program} --offline validate")
        depend_on("second")
        world.run(program, "--offline", "validate", status=1)
        world.sh(f"{program} validate", flags=registry.flags)


def test_gradle(world, registry):
    def depend_on(*names):
        for name in names:
            publish_jar(registry.site, name)
        put(world.project / "build.gradle", f"""
            repositories {{ maven {{ url = '{registry.url}'; allowInsecureProtocol = true }} }}
            configurations {{ libraries }}
            dependencies {{ {json.dumps(names)}.each {{ libraries "org.example:$it:1.0@jar" }} }}
            println configurations.libraries.files*.name""")

    need(world, "gradle")
    world.env |= {"JAVA_TOOL_OPTIONS": f"-Duser.home={world.home}"}
    put(world.project / "settings.gradle")
    depend_on("first")
    world.host("gradle --no-daemon -q help")

    with Untouched(world.home / ".gradle"):
        assert "first-1.0.jar" in world.sh("gradle --no-daemon -q --offline help")
        depend_on("first", "second")
        assert "second-1.0.jar" in world.sh("gradle --no-daemon -q help", flags=registry.flags)


def test_playwright(world, network):
    """The system's Chromium is copied to where Playwright's own download would be."""
    (network.run / f"user/{os.getuid()}").mkdir(0o700, parents=True)
    world.env |= {"NODE_PATH": str(MODULES), "XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}"}
    browser = Path(world.host("""node -p 'require("playwright-core").chromium.executablePath()'""").strip())
    shutil.copytree("/usr/lib/chromium", browser.parent)
    (browser.parent / "chromium").rename(browser)
    put(world.home / ".config/chromium/Crash Reports/settings.dat")
    put(world.project / "page.js", """(async () => {
        const browser = await require("playwright-core").chromium.launch({channel: "chromium"});
        const page = await browser.newPage();
        await page.setContent("<p>a page</p>");
        console.log(await page.textContent("p"));
        await browser.close();
    })()""")

    with Untouched(world.home / ".config/chromium"):
        assert world.run("node", "page.js", flags=["--no-ask"]).out == "a page\n"
    assert world.unasked() == set()
