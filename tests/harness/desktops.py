"""GNOME Shell, and sway with mako, each headless on a session bus of its own."""
import time

from .desktop import BUS_CONFIG
from .process import wait_for
from .world import put

SCREEN = "1280x800"
NOTIFICATIONS = "org.freedesktop.Notifications"


class WaylandDesktop:
    """Runs that the world starts from now on prompt here."""

    def __init__(self, world):
        self.world = world
        self.folder = world.root / "desktop"
        world.env["DBUS_SESSION_BUS_ADDRESS"] = self._start_bus(world.runtime / "bus")
        world.env |= {"GSK_RENDERER": "cairo", "GTK_A11Y": "none"}

    def _start_bus(self, path):
        config = put(self.folder / f"{path.name}.conf", BUS_CONFIG.format(path=path))
        return self.spawn("dbus-daemon", "--nofork", "--print-address", "--config-file", config).expect(r"(.+)\n")[1]

    def spawn(self, *argv, **options):
        return self.world.spawn(*argv, watch=None, **options)

    def _wait_for_name(self, name):
        self.spawn("gdbus", "wait", "--session", "--timeout", 60, name).finish()

    def _wait_for_display(self):
        [socket] = wait_for(lambda: list(self.world.runtime.glob("wayland-?")), "the compositor")
        self.world.env["WAYLAND_DISPLAY"] = socket.name


class Sway(WaylandDesktop):
    def __init__(self, world):
        super().__init__(world)
        config = put(self.folder / "sway.conf", f"xwayland disable\noutput * resolution {SCREEN}\n")
        self.spawn("sway", "-c", config,
                   env={"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"})
        self._wait_for_display()
        self.spawn("mako")
        self._wait_for_name(NOTIFICATIONS)

    def screenshot(self, path):
        self.spawn("grim", path).finish()


class Gnome(WaylandDesktop):
    def __init__(self, world):
        super().__init__(world)
        # The shell insists on a system bus, and is content with an empty one.
        system_bus = self._start_bus(world.runtime / "system-bus")
        put(world.home / ".local/share/gnome-shell/lock-warning-shown")
        put(world.home / ".config/glib-2.0/settings/keyfile",
            "[org/gnome/shell]\nwelcome-dialog-last-shown-version='999'\n"
            "[org/gnome/desktop/interface]\nenable-animations=false\n")
        self.spawn("sh", "-c", f'exec "$@" > {self.folder}/shell.log 2>&1', "-", "gnome-shell", "--headless",
                   "--wayland", "--no-x11", "--unsafe-mode", "--virtual-monitor", SCREEN,
                   env={"DBUS_SYSTEM_BUS_ADDRESS": system_bus, "GSETTINGS_BACKEND": "keyfile"})
        self._wait_for_display()
        self._wait_for_name("org.gnome.Shell")
        wait_for(lambda: "false" in self.evaluate("Main.layoutManager._startingUp").partition(",")[2], "the shell")
        self.evaluate("Main.overview.hide()")
        self.spawn("gjs", "/usr/share/gnome-shell/org.gnome.Shell.Notifications")
        self._wait_for_name(NOTIFICATIONS)

    def _call(self, path, method, *arguments):
        return self.spawn("gdbus", "call", "--session", "--dest", "org.gnome.Shell", "--object-path", path,
                          "--method", method, *arguments).finish(None).out

    def evaluate(self, script):
        return self._call("/org/gnome/Shell", "org.gnome.Shell.Eval", script)

    def screenshot(self, path):
        time.sleep(1)
        self._call("/org/gnome/Shell/Screenshot", "org.gnome.Shell.Screenshot.Screenshot", "false", "false", path)
