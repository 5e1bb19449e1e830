"""Everyday developer tools work in a run, and ask for nothing."""
import json

from harness import put


def test_git(world):
    assert world.sh("""git init -q sub; cd sub; echo x > x; git add x; git commit -qm first; git gc -q
                       cd ..; git clone -q sub copy; rm -rf sub; git -C copy log --format=%s""") == "first\n"


def test_git_worktree_beside_the_project_asks_once(world):
    world.host("git add .; git commit -qm first")
    run = world.start("sh", "-ec", "git worktree add -q ../wt; cd ../wt; echo y > y; git add y; git commit -qm second")
    world.allow(world.request("write", world.project.with_name("wt")))
    run.finish()
    assert world.host("git log --format=%s wt") == "second\nfirst\n"


def test_make(world):
    put(world.project / "c/a.c", '#include <stdio.h>\nint f(void);\nint main(void) { printf("%d", f()); }\n')
    put(world.project / "c/b.c", "int f(void) { return 1; }\n")
    put(world.project / "c/Makefile", "a: a.o b.o\n")
    assert world.sh("make -s -C c -j2; c/a") == "1"


def test_node(world):
    assert world.run("node", "-e", """
        const child = child_process.spawnSync("cat", ["hello.txt"]);
        fs.promises.readFile("hello.txt").then(text =>
            console.log(os.cpus().length > 0, child.error, child.stdout.equals(text)));
        """).out == "true undefined true\n"


def test_npm_installs_a_local_package(world):
    put(world.project / "package/package.json", json.dumps(
        {"name": "tiny", "version": "1.0.0", "main": "i.js", "bin": "i.js", "scripts": {"postinstall": "node i.js"}}))
    put(world.project / "package/i.js", "#!/usr/bin/env node\nconsole.log('tiny')\n")
    put(world.project / "js/package.json", "{}")
    assert world.sh("""tar czf tiny.tgz package; cd js
                       npm install --offline --no-audit --no-update-notifier ../tiny.tgz >&2
                       node_modules/.bin/tiny""") == "tiny\n"


def test_python_in_a_virtual_environment(world):
    put(world.project / "use.py", """if True:
        import asyncio, multiprocessing, sqlite3, ssl, tempfile
        ssl.create_default_context()
        tempfile.TemporaryFile().close()
        asyncio.run(asyncio.sleep(0))
        sqlite3.connect("data.db").executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
        with multiprocessing.Pool(2) as pool:
            print(pool.map(abs, [-1, -2]))""")
    assert world.sh("python3 -m venv .venv; .venv/bin/python use.py") == "[1, 2]\n"


def test_login_shell(world):
    put(world.home / ".profile", "alias list=ls\n")
    assert "hello.txt" in world.sh("echo 'list; exit' | script -qec 'bash -il' /dev/null")


def test_ripgrep(world):
    assert world.sh("rg hello .") == "./hello.txt:hello\n"


def test_vim_and_sed(world):
    world.terminal("vim", "-c", "s/hello/hi/", "-c", "wq", "hello.txt").finish()
    assert world.sh("sed -i s/hi/hi,again/ hello.txt; cat hello.txt") == "hi,again\n"


def test_archives_keep_modes_times_and_links(world):
    assert world.sh("""mkdir a b; echo x > a/f; ln a/f a/hard; ln -s f a/soft; chmod 640 a/f; touch -hd @1000 a/*
                       tar c -C a . | tar xp -C b; cp -a b c; stat -c '%n %a %Y %h' c/*
                       """) == "c/f 640 1000 2\nc/hard 640 1000 2\nc/soft 777 1000 1\n"
