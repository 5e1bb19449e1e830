"""The parts of the D-Bus interface that are there for windows."""
import os

import pytest
from gi.repository import Gio, GLib

from harness import TAXES, put, wait_for

PATH, INTERFACE = "/org/askfirst/Manager1", "org.askfirst.Manager1"


class Manager:
    def __init__(self, world):
        world.pending()
        self.changes = 0
        self.connection = Gio.DBusConnection.new_for_address_sync(
            f"unix:path={world.state}/socket", Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT)
        self.connection.signal_subscribe(None, INTERFACE, "Changed", PATH, None, 0, self._count)

    def _count(self, *_):
        self.changes += 1

    def call(self, method, signature, *arguments):
        return self.connection.call_sync(None, PATH, INTERFACE, method, GLib.Variant(signature, arguments), None, 0,
                                         -1).unpack()

    def answer(self, request, verdict="allow", by="dialog", target=None):
        options = {"by": GLib.Variant("s", by)}
        if target:
            options["target"] = GLib.Variant.new_bytestring(os.fsencode(target))
        self.call("Answer", "(sssa{sv})", request["id"], verdict, "always", options)

    def wait_until(self, condition):
        """As a window would: it looks only after a signal."""
        def has_changed():
            before = self.changes
            while GLib.MainContext.default().iteration(False):
                pass
            return self.changes > before and condition()
        wait_for(has_changed, "the Changed signal")


@pytest.fixture
def manager(world):
    made = Manager(world)
    yield made
    made.connection.close_sync()


def test_changed_follows_runs_requests_and_grants(world, manager):
    probe = world.probe()
    manager.wait_until(lambda: world.listing("ps"))
    probe.begin("cat", world.taxes)
    manager.wait_until(world.pending)
    world.allow(world.request())
    manager.wait_until(lambda: world.listing("grants"))
    probe.finish()
    manager.wait_until(lambda: not world.listing("ps"))
    world.grant("read", world.sibling, "--for", "2s")
    manager.wait_until(lambda: not world.listing("grants"))


def test_changed_is_coalesced(world, manager):
    world.run("cat", *(put(world.home / f"folder{n}/file") for n in range(300)), flags=["--no-ask"], status=1)
    manager.wait_until(lambda: world.listing("log", "--event", "end"))
    assert manager.changes < 100


@pytest.mark.parametrize("by", ["command", "terminal", "dialog"])
def test_answer_says_who_gave_it(world, manager, by):
    run = world.start("cat", world.taxes)
    request = world.request()
    with pytest.raises(GLib.Error, match="unknown surface"):
        manager.answer(request, by="timeout")
    manager.answer(request, by=by)
    assert run.finish().out == TAXES
    assert world.listing("log", "--event", "answer")[0]["by"] == world.listing("grants")[0]["by"] == by


def test_narrower_answer_leaves_other_calls_to_ask_again(world, manager):
    first, second = world.probe(), world.probe()
    first.begin("cat", world.taxes)
    request = world.request("read", world.documents)
    other = put(world.documents / "other.txt")
    with pytest.raises(GLib.Error, match="does not cover"):
        manager.answer(request, target=other)
    manager.answer(request, target=world.taxes)
    assert first.reply().text == second.cat(world.taxes) == TAXES
    assert world.pending() == []
    first.begin("cat", other)
    world.request("read", world.documents)


def test_wider_answer_does_not_pass_a_guard(world, manager):
    probe = world.probe()
    probe.begin("cat", world.taxes)
    manager.answer(world.request(), target=f"{world.documents}/..")
    assert probe.reply().text == TAXES
    assert [grant["target"] for grant in world.listing("grants")] == [str(world.home)]

    probe.begin("cat", world.key)
    request = world.request("read", world.key)
    with pytest.raises(GLib.Error, match="guarded"):
        manager.answer(request, target=world.home)
    manager.answer(request, target=world.key.parent)
    assert probe.reply().outcome == "ok"
