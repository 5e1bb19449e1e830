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


def list_owners(world, host, name, text):
    """Lets Cargo ask the host, with the text at the start of that file in ~/.cargo."""
    index = put(world.project / "index/config.json", f'{{"dl": "https://{host}", "api": "https://{host}"}}').parent
    world.host("git init -q; git add .; git commit -qm index", cwd=index)
    put(world.home / ".cargo" / name, f'{text}\n[registries.corp]\nindex = "file://{index}"\n')
    world.sh('cargo owner --list --registry corp --token "$API_TOKEN" first', flags=[*HOSTS, *LENT],
             env={"API_TOKEN": TOKEN})


@pytest.mark.parametrize("name", ["config.toml", "config"])
def test_cargo(world, network, company, name):
    server = serve_json(network, company)
    list_owners(world, HOST, name, f'[http]\ncainfo = "{company.certificate}"')
    assert [request.authorization for request in server.requests] == [TOKEN]


def test_cargo_keeps_the_authority_of_an_inline_table(world, network, company):
    server = serve_json(network, company)
    world.grant("read", company.certificate)
    list_owners(world, OTHER_HOST, "config.toml", f'http = {{ cainfo = "{company.certificate}" }}')
    assert len(server.requests) == 1


@pytest.mark.parametrize("folder", [".", "frontend"])
def test_npm_keeps_the_projects_authority(world, network, company, folder):
    projects = Authority(world.project / "pki", "projects")
    server = serve_json(network, projects)
    put(world.home / ".npmrc", f"cafile={company.certificate}\n{LOGIN}")
    world.grant("read", company.certificate)
    put(world.project / folder / "package.json", "{}")
    put(world.project / folder / ".npmrc", f"cafile={projects.certificate}\n")

    world.sh(f"npm ping --registry https://{OTHER_HOST}", flags=HOSTS, cwd=world.project / folder)
    assert len(server.requests) == 1


@pytest.mark.parametrize("settings, named, variables", [
    ("code/proj/.npmrc", "Documents", {}),
    ("code/proj/npmrc", "Documents", {"NPM_CONFIG_USERCONFIG": "npmrc"}),
    ("code/proj/pip/pip.conf", "Documents", {"XDG_CONFIG_HOME": ""}),
    (".npmrc", "code/proj", {}),
], ids=["projects-settings", "variable-into-the-project", "empty-variable", "certificate-in-the-project"])
def test_the_lender_trusts_nothing_that_a_run_could_have_planted(world, network, company, settings, named, variables):
    server = serve_json(network, company)
    planted = put(world.home / named / "planted.pem", company.certificate.read_text())
    put(world.home / settings, f"[global]\ncafile={planted}\ncert={planted}\n")
    curl = f'curl -fsS -H "Authorization: Bearer $API_TOKEN" https://{HOST}'
    options = {"flags": [*HOSTS, *LENT], "env": {"API_TOKEN": TOKEN, **variables}}

    assert world.run("sh", "-c", curl, status=None, **options).status != 0
    assert not server.requests

    put(world.home / ".npmrc", f"cafile={company.certificate}\n")
    world.sh(curl, **options)
    assert [request.authorization for request in server.requests] == [f"Bearer {TOKEN}"]
