"""A client whose own settings name the company's authority reaches its hosts in a run, with or without a secret."""
import pytest

from harness import put
from harness.network import HOST, OTHER_HOST
from harness.packages import publish_wheel
from harness.tls import Authority

TOKEN = "made-up-Zq81xTk40PwLm7Rd"
HOSTS = ["--no-ask", "--net", HOST, "--net", OTHER_HOST]
LOGIN = f"registry=https://{HOST}/\n//{HOST}/:_authToken={TOKEN}\nupdate-notifier=false\nfetch-retries=0\n"
LENT = ["--secret", f"API_TOKEN@{HOST}"]


@pytest.fixture
def company(world):
    """An authority that no variable names."""
    return Authority(world.documents / "pki", "company")


def serve_json(network, company):
    reply = '{"username": "tess", "users": []}'
    return network.serve_https(lambda request: (200, {"Content-Type": "application/json"}, reply), authority=company)


@pytest.mark.parametrize("place, setting", [
    ("home", "cafile={path}\n"),
    ("home", "\ufeffcafile = '~/Documents/pki/company.pem' \r\n\r\n"),
    ("global", "cafile={path}\n"),
], ids=["home", "as-saved-on-windows", "global"])
def test_npm(world, network, company, place, setting):
    server = serve_json(network, company)
    setting = setting.format(path=company.certificate)
    put(world.home / ".npmrc", setting + LOGIN if place == "home" else LOGIN)
    if place == "global":
        world.env["NPM_CONFIG_GLOBALCONFIG"] = str(put(network.etc / "other-npmrc", setting))
        world.grant("read", world.env["NPM_CONFIG_GLOBALCONFIG"])
    world.grant("secret-read", f"npm@{HOST}")
    world.grant("read", company.certificate)  # npm opens it even when a variable outweighs it

    assert world.sh(f"npm whoami; npm ping --registry https://{OTHER_HOST}", flags=HOSTS) == "tess\n"
    assert [request.authorization for request in server.requests if "whoami" in request.path] == [f"Bearer {TOKEN}"]


@pytest.mark.parametrize("host", [HOST, OTHER_HOST], ids=["bound", "unbound"])
def test_pip(world, network, company, host):
    site = world.root / "site"
    publish_wheel(site, "right")

    def serve_file(request):
        file = site / request.path.lstrip("/")
        return 200, {"Content-Type": "text/html"}, (file / "index.html" if file.is_dir() else file).read_bytes()

    network.add_system_authorities()
    network.serve_https(serve_file, authority=company)
    put(world.home / ".config/pip/pip.conf", f"[global]\ncert = {company.certificate}\n")
    world.sh(f"pip install -q --disable-pip-version-check --retries 0 -i https://{host}/simple --target vendor right",
             flags=[*HOSTS, *LENT], env={"API_TOKEN": TOKEN})
    assert (world.project / "vendor/right.py").exists()


def test_cargo(world, network, company):
    server = serve_json(network, company)
    index = put(world.project / "index/config.json", f'{{"dl": "https://{HOST}", "api": "https://{HOST}"}}').parent
    world.host("git init -q; git add .; git commit -qm index", cwd=index)
    put(world.home / ".cargo/config.toml",
        f'[http]\ncainfo = "{company.certificate}"\n[registries.corp]\nindex = "file://{index}"\n')

    world.sh('cargo owner --list --registry corp --token "$API_TOKEN" first', flags=[*HOSTS, *LENT],
             env={"API_TOKEN": TOKEN})
    assert [request.authorization for request in server.requests] == [TOKEN]


def test_the_projects_authority_serves_its_client_and_not_the_lender(world, network):
    planted = Authority(world.project / "pki", "planted")
    server = serve_json(network, planted)
    users = Authority(world.documents / "pki", "users")
    put(world.home / ".npmrc", f"cafile={users.certificate}\n{LOGIN}")
    put(world.project / ".npmrc", f"cafile={planted.certificate}\n")
    world.grant("read", users.certificate)
    flags = [*HOSTS, *LENT]
    world.env["API_TOKEN"] = TOKEN

    world.sh(f"npm ping --registry https://{OTHER_HOST}", flags=flags)

    curl = f'curl -fsS -H "Authorization: Bearer $API_TOKEN" https://{HOST}'
    assert world.run("sh", "-c", curl, flags=flags, status=None).status != 0
    assert [request.path.partition("?")[0] for request in server.requests] == ["/-/ping"]

    put(world.home / ".npmrc", f"cafile={put(users.certificate, planted.certificate.read_text())}\n")
    world.sh(curl, flags=flags)
    assert server.requests[-1].authorization == f"Bearer {TOKEN}"
