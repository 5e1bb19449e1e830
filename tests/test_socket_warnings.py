"""What a prompt says that a socket amounts to. Every socket here is one that the test made, with made-up secrets."""
import shutil

import pytest

from harness import put

# The path below home, and words that its prompt must have.
WARNED = {
    ".git-credential-cache/socket": "git passwords",
    ".cache/git/credential/socket": "git passwords",
    "my-cache/git/credential/socket": "git passwords",
    "work-credentials.sock": "passwords",
    "vscode-git-0a1b.sock": "passwords",
    ".gnupg/S.gpg-agent": "gpg export keys",
    "gnupg/d.a1/S.gpg-agent": "gpg export keys",
    "ssh-keys/S.gpg-agent": "gpg export keys",
    ".gnupg/S.gpg-agent.extra": "gpg decrypt",
    ".gnupg/S.gpg-agent.browser": "gpg decrypt",
    ".gnupg/S.gpg-agent.ssh": "ssh log",
    ".gnupg/S.scdaemon": "card",
    ".gnupg/S.dirmngr": "host",
    ".ssh/agent/s.1": "ssh-agent keys",
    ".ssh/me@example.org:22": "commands",
    "keyring/control": "passwords",
    "emacs/server": "full control",
    "nvim.123.0": "full control",
    "i3/ipc-socket.9": "full control",
    "lxd/unix.socket": "full control",
    "wayland-1": "clipboard full control",
}
# A folder's name further up says nothing about a socket.
UNWARNED = ["app/socket", "docker-notes/app/web.sock", "wayland-demo/socket", "ssh/tools/agents/socket"]


def prompt_for(world, network, run, path):
    """Returns the warning, and all that the prompt says apart from the path."""
    network.serve(str(path))
    run.begin(f"reach({str(path)!r})")
    request = world.request("socket", path)
    world.allow(request)
    assert run.reply() == "ok"
    action = request["summary"].partition(" (")[0] if " (" in request["summary"] else ""
    return request["warning"], f"{action} {request['warning']}"


def test_sockets_that_give_secrets_or_control_say_so_and_others_do_not(world, network):
    run = world.interpreter()
    for name, words in WARNED.items():
        warning, text = prompt_for(world, network, run, world.home / name)
        assert warning and "cannot" not in warning, name
        assert [word for word in words.split() if word not in text] == [], name
    for name in UNWARNED:
        assert not prompt_for(world, network, run, world.home / name)[0], name


@pytest.mark.parametrize("variable, value, words", [
    ("SSH_AUTH_SOCK", "{link}", "ssh keys"),
    ("DOCKER_HOST", "unix://{path}", "full control"),
    ("TMUX", "{path},12,0", "full control"),
])
def test_socket_is_recognised_by_the_variable_that_names_it(world, network, variable, value, words):
    path, link = world.home / "app/socket", world.home / "link"
    link.symlink_to(path)
    run = world.interpreter(env={variable: value.format(path=path, link=link)})
    assert words in prompt_for(world, network, run, path)[0]


def test_real_credential_cache_gives_what_its_prompt_says(world):
    socket = world.home / ".cache/git/credential/socket"
    socket.parent.mkdir(0o700, parents=True)
    world.spawn("git", "credential-cache--daemon", socket).expect("ok\n")
    world.host(r"printf 'protocol=https\nhost=example.org\nusername=me\npassword=made-up\n' "
               "| git credential-cache store")

    run = world.start("sh", "-c", rf"printf 'protocol=https\nhost=example.org\n' "
                                  f"| git credential-cache --socket {socket} get")
    request = world.request("socket", socket)
    assert "passwords" in request["warning"]
    world.allow(request)
    assert "password=made-up" in run.finish().out


def test_trust_warns_about_a_folder_of_sockets(world):
    put(world.project / ".askfirst", "[allow]\nsocket = ~/Documents\n")
    assert "every socket" in world.askfirst("trust").out


@pytest.mark.parametrize("damage, cause", [
    (None, "No such file"),
    ("", "lists nothing"),
    ("[a]\nsocket = *\nwarnig = Take care.\n", "known.ini:3: unknown key"),
], ids=["missing", "empty", "misspelt"])
def test_prompt_says_when_the_list_cannot_be_read(world, network, damage, cause):
    prefix = world.root / "prefix"
    for folder in "bin", "libexec/askfirst", "share/askfirst":
        shutil.copytree(world.prefix / folder, prefix / folder)
    world.program = prefix / "bin/askfirst"
    known = prefix / "share/askfirst/known.ini"
    whole = known.read_text()

    run = world.interpreter()  # The list is damaged after the start, which shows that a start does not read it.
    known.unlink()
    if damage is not None:
        put(known, damage)
    warning, _ = prompt_for(world, network, run, world.home / "one/docker.sock")
    assert "full control" in warning and cause in warning

    put(known, whole)
    assert "container" in prompt_for(world, network, run, world.home / "two/docker.sock")[0]


@pytest.mark.parametrize("kind, target, is_warned", [
    ("ssh", "tess@localhost:22", True), ("ssh", "git@files.example.com", False), ("net", "localhost:2375", True),
    ("net", "localhost:6010", True), ("net", "localhost:9222", True), ("net", "localhost:3000", False),
    ("net", "files.example.com:2375", False), ("net", "localhost", True)])
def test_login_or_port_that_gives_control_of_this_computer_says_so(world, kind, target, is_warned):
    world.start("sh", "-c", f"askfirst request {kind} {target}")
    assert ("full control" in (world.request(kind)["warning"] or "")) == is_warned
