"""Which domain a request for a host offers as well."""
from gi.repository import Gio

from harness.network import V4

OFFERS = {"files.example.com": "*.example.com", "a.b.example.com": "*.b.example.com", "www.bbc.co.uk": "*.bbc.co.uk",
          "www.ab.de": "*.ab.de", "example.com": None, "bbc.co.uk": None, "tess.github.io": None}


def test_only_a_domain_with_one_owner_is_offered(world, network):
    network.zone |= dict.fromkeys(OFFERS, [V4])
    network.serve(("::", 80))
    run = world.interpreter()
    run(f"calls = [background(reach, (host, 80)) for host in {[*OFFERS, V4, 'localhost']}]")
    world.requests(len(OFFERS) + 2)

    connection = Gio.DBusConnection.new_for_address_sync(f"unix:path={world.state}/socket",
                                                         Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT)
    [requests] = connection.call_sync(None, "/org/askfirst/Manager1", "org.askfirst.Manager1", "ListPending", None,
                                      None, 0, -1).unpack()
    connection.close_sync()

    def text(value):
        return value and bytes(value[:-1]).decode()

    offers = {text(request["target"]).removesuffix(":80"): text(request.get("wider")) for request in requests}
    assert offers == OFFERS | {V4: None, "localhost": None}


def test_only_the_daemon_loads_the_list(world):
    probe = world.probe()
    with open(f"/proc/{world.daemon_pid()}/maps") as daemon, open(f"/proc/{probe.pid}/maps") as broker:
        assert ("libpsl" in daemon.read(), "libpsl" in broker.read()) == (True, False)
