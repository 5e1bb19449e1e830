"""
A mock notification server, run as a script: notification_server.py NAME [CAPABILITY…]

It keeps every notification, and prints "shown NUMBER" and its body. Each line of its input is Python, in which `server`
sends a signal to everybody, as mako does. Under the name of GNOME's, it also reports a click on each body.
"""
import sys

import dbus
import dbus.mainloop.glib
import dbus.service
from gi.repository import GLib

INTERFACE = "org.freedesktop.Notifications"


class Server(dbus.service.Object):
    def __init__(self, name, capabilities):
        super().__init__(dbus.service.BusName(INTERFACE, dbus.SessionBus()), "/org/freedesktop/Notifications")
        self.name = name
        self.capabilities = capabilities
        self.count = 0

    @dbus.service.method(INTERFACE, "", "as")
    def GetCapabilities(self):
        return self.capabilities

    @dbus.service.method(INTERFACE, "", "ssss")
    def GetServerInformation(self):
        return self.name, "tests", "1", "1.2"

    @dbus.service.method(INTERFACE, "susssasa{sv}i", "u")
    def Notify(self, app, replaced, icon, summary, body, actions, hints, timeout):
        self.count += 1
        print(f"shown {self.count}\n{body}", flush=True)
        if self.name == "gnome-shell":
            GLib.idle_add(self.click_body, self.count)
        return self.count

    @dbus.service.method(INTERFACE, "u", "")
    def CloseNotification(self, number):
        pass

    @dbus.service.signal(INTERFACE, "us")
    def ActivationToken(self, number, token):
        pass

    @dbus.service.signal(INTERFACE, "us")
    def ActionInvoked(self, number, key):
        pass

    @dbus.service.signal(INTERFACE, "uu")
    def NotificationClosed(self, number, reason):
        pass

    def click_body(self, number):
        self.ActivationToken(number, "token-7")
        self.ActionInvoked(number, "default")

    def obey(self, *_):
        exec(sys.stdin.readline(), {"server": self})
        return GLib.SOURCE_CONTINUE


if __name__ == "__main__":
    dbus.mainloop.glib.DBusGMainLoop(set_as_default=True)
    server = Server(sys.argv[1], sys.argv[2:])
    GLib.io_add_watch(sys.stdin, GLib.IO_IN, server.obey)
    GLib.MainLoop().run()
