"""A [server] is one of the agent's commands that gets a variable, a secret or a rule which the others do not."""
import pytest

from harness import put
from harness.network import HOST

TOKEN = "made-up-Zq81xTk40PwLm7Rd"
PROFILE = "[profile]\ncommands = true\n[allow]\nexec = ~/.local/bin\n[server issues]\ncommand = server --port 'a b'\n"
START = "server --port 'a b'"
FETCH = f'curl -sS -o /dev/null -w %{{http_code}} -H "Authorization: Bearer $API_TOKEN" https://{HOST}'


def configure(world, rules, body):
    world.env["API_TOKEN"] = TOKEN
    put(world.config / "tester.ini", PROFILE + rules)
    put(world.bin / "server", f"#!/bin/sh\n{body}\n", 0o755)


def as_agent(world, script, **options):
    return world.run("bash", "-c", f"{script}; true", **options).out


def test_a_variable_goes_to_the_server_alone(world):
    configure(world, "env = API_TOKEN\nenv = PLAIN\n", "echo $API_TOKEN $PLAIN $COPY")
    world.env["PLAIN"] = "a-plain-value"

    assert as_agent(world, f"COPY=$API_TOKEN {START}").split() == [TOKEN, "a-plain-value", TOKEN]
    assert as_agent(world, f"(exec -c {world.bin}/{START})").split() == [TOKEN, "a-plain-value"]
    for other in "echo $API_TOKEN $PLAIN", "server", "server --port a b", f"{START} more", f"env {START}":
        [stand_in] = as_agent(world, other).split()
        assert stand_in != TOKEN and len(stand_in) == len(TOKEN), other


def test_another_program_of_that_name_is_not_the_server(world):
    configure(world, "env = API_TOKEN\n", "echo $API_TOKEN")
    put(world.project / "copy/server", "#!/bin/sh\necho $API_TOKEN\n", 0o755)
    (world.project / "server").symlink_to(world.bin / "server")
    for folder in world.project / "copy", world.project:
        assert as_agent(world, f"PATH={folder}:$PATH; {START}").strip() not in ("", TOKEN)


@pytest.mark.kernel
def test_another_command_cannot_read_the_servers_environment(world):
    configure(world, "env = API_TOKEN\n", "grep -c $API_TOKEN /proc/$$/environ; echo > fifo; read _ < fifo")
    script = f"mkfifo fifo; {START} & read _ < fifo; cat /proc/$!/environ 2>&1; echo > fifo; wait"
    out = as_agent(world, script)
    assert out.startswith("1\n") and "Permission denied" in out


def test_a_rule_holds_for_the_server_alone(world):
    configure(world, "read = ~/Documents\n", f"cat {world.taxes}")
    assert as_agent(world, f"{START}; server", flags=["--no-ask"]) == world.taxes.read_text()
    assert [kind for kind, _ in world.unasked()] == ["read"]
    assert world.why("read", world.taxes, agent="tester/issues")["verdict"] == "allow"
    assert world.why("read", world.taxes)["verdict"] == "ask"


@pytest.mark.kernel
def test_a_deny_for_the_server_holds_inside_the_project(world):
    configure(world, "", "cat hello.txt || echo refused")
    assert as_agent(world, START) == "hello\n"

    world.grant("read", world.project / "hello.txt", "--deny", agent="tester/issues")
    assert as_agent(world, f"{START}; server") == "refused\nhello\n"


@pytest.mark.parametrize("by", ["profile", "grant"])
def test_a_secret_is_lent_to_the_server_alone(world, network, by):
    host = network.serve_https()
    rule = f"secret = API_TOKEN@{HOST}\n" if by == "profile" else ""
    configure(world, f"{rule}[allow]\nnet = {HOST}\n", FETCH)
    if by == "grant":
        world.grant("secret", f"API_TOKEN@{HOST}", agent="tester/issues")

    assert as_agent(world, f"(exec -c {world.bin}/{START})") == "200"
    assert as_agent(world, f"server; {FETCH}") == "403403"
    assert [request.authorization for request in host.requests] == [f"Bearer {TOKEN}"]


def test_a_servers_grants_are_listed_and_revoked_with_its_agents(world):
    configure(world, "", "")
    world.grant("net", HOST, agent="tester/issues")
    world.grant("net", HOST, agent="tester0")
    assert [grant["agent"] for grant in world.listing("grants", "--agent", "tester")] == ["tester/issues"]

    world.askfirst("revoke", "--agent", "tester")
    assert [grant["agent"] for grant in world.listing("grants")] == ["tester0"]
    assert "has no server 'isues'" in world.askfirst("grant", "tester/isues", "net", HOST, status=1).err


def test_why_knows_who_gets_a_variable(world):
    configure(world, "env = API_TOKEN\n", "")
    assert world.why("env", "API_TOKEN", agent="tester/issues")["verdict"] == "allow"
    assert world.why("env", "API_TOKEN")["verdict"] == "deny"


@pytest.mark.parametrize("text, status, message", [
    ("[server]\nenv = A\n", 125, "tester.ini:2: bad server name"),
    ("[server a/b]\nenv = A\n", 125, "tester.ini:2: bad server name"),
    ("[server a]\ncommand = run 'x\n", 125, "tester.ini:2: write the server's program"),
    ("[server a]\ncommand = ./run\n", 125, "tester.ini:2: name the server's program"),
    ("[Server  A]\r\ncommand = run\r\n", 0, "[server a] has no effect without commands = true"),
    ("[profile]\ncommands = true\n[server a]\nenv = A\n", 0, "has no effect without a line command"),
])
def test_slips_are_named(world, text, status, message):
    put(world.config / "tester.ini", text)
    assert message in world.run("true", status=status).err
