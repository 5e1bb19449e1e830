"""Reads GTK windows as a screen reader does, and works them with real clicks and keys."""
import contextlib
import functools
import re
import subprocess
from typing import NamedTuple

import dbus

from .process import wait_for
from .world import put

ACCESSIBLE, COMPONENT = "org.a11y.atspi.Accessible", "org.a11y.atspi.Component"
REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
FOCUSED, PRESSED, SENSITIVE = 1 << 12, 1 << 20, 1 << 24
WINDOW_COORDINATES = dbus.UInt32(1)
CONTROLS = ("button", "push button", "toggle button", "checkbox", "check box", "radio", "radio button", "list item")
STYLE = """[Settings]
gtk-enable-animations = false
gtk-font-name = Cantarell 11
gtk-xft-rgba = none
gtk-decoration-layout = :close
"""
NO_PADDING = "*:not(window):not(button) { padding: 0; }\n"


@functools.cache
def gtk_is_at_least(version):
    return subprocess.run(["pkg-config", "--atleast-version", version, "gtk4"]).returncode == 0


class Widget(NamedTuple):
    address: tuple
    role: str
    name: str
    description: str


class Windows:
    """Makes the programs that the world starts from now on readable. It needs a Desktop."""

    def __init__(self, world, desktop, scale=1, for_pictures=False):
        self.desktop, self.scale = desktop, scale
        address = world.env["AT_SPI_BUS_ADDRESS"] = world.env["DBUS_SESSION_BUS_ADDRESS"]
        world.env |= {"GSK_RENDERER": "cairo", "GDK_DEBUG": "gl-disable", "GDK_SCALE": str(scale),
                      "G_DEBUG": "fatal-criticals"}
        put(world.home / ".config/gtk-4.0/settings.ini", STYLE)
        # GTK 4.18, unlike 4.8, leaves the padding of a widget's ancestors out of its position, so clicks would miss.
        if gtk_is_at_least("4.10") and not for_pictures:
            put(world.home / ".config/gtk-4.0/gtk.css", NO_PADDING)
        world.spawn("/usr/libexec/at-spi2-registryd", watch=None)
        self._bus = dbus.bus.BusConnection(address)
        self._bus.set_exit_on_disconnect(False)
        wait_for(lambda: self._bus.name_has_owner(REGISTRY[0]), "the accessibility registry")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._bus.close()

    def call(self, address, interface, method, *arguments):
        return self._bus.call_blocking(*address, interface, method, None, arguments)

    def get(self, address, name):
        return str(self.call(address, dbus.PROPERTIES_IFACE, "Get", ACCESSIBLE, name))

    def children(self, address):
        return self.call(address, ACCESSIBLE, "GetChildren")

    def titles(self):
        """Maps each window's title to its address."""
        found = {}
        for application in self.children(REGISTRY):
            with contextlib.suppress(dbus.DBusException):  # It may be exiting.
                found |= {self.get(window, "Name"): window for window in self.children(application)}
        return found

    def on_screen(self):
        """The IDs of the X windows that askfirst shows. Tooltips, which bear the program's name, do not count."""
        found = self.desktop.output("xdotool", "search", "--onlyvisible", "--class", "askfirst", status=None)
        return [window for window in found.split() if self.title_of(window) != "org.askfirst.Settings"]

    def title_of(self, window):
        return self.desktop.output("xdotool", "getwindowname", window, status=None).rstrip("\n")

    def find(self, pattern):
        """Waits for a window whose title matches."""
        def look():
            for title, address in self.titles().items():
                for window in self.on_screen() if re.search(pattern, title) else []:
                    if self.title_of(window) == title:
                        return Window(self, title, address, window)
            return None

        return wait_for(look, f"a window called {pattern!r}")

    def wait_until_shown(self, count):
        wait_for(lambda: len(self.on_screen()) == count, f"{count} window(s) on screen")


class Window:
    def __init__(self, windows, title, address, x_id):
        self.title, self.x_id = title, x_id
        self._windows, self._address = windows, address

    def _xdotool(self, *arguments):
        return self._windows.desktop.output("xdotool", *arguments)

    def _walk(self, address):
        windows = self._windows
        role = str(windows.call(address, ACCESSIBLE, "GetRoleName"))
        if role in (*CONTROLS, "label", "text box"):
            name = windows.get(address, "Name")
            doubled = re.fullmatch(r"(.*)_(.*) (\1\2)", name)  # GTK 4.8 says "_Allow Allow".
            yield Widget(address, role, doubled[3] if doubled else name, windows.get(address, "Description"))
        for child in windows.children(address) if role != "label" else []:
            yield from self._walk(child)

    def _once_stable(self, look, what):
        """Widgets that are replaced under a walk make it fail."""
        def attempt():
            with contextlib.suppress(dbus.DBusException):
                return look(list(self._walk(self._address)))
            return None

        return wait_for(attempt, f"{what} in {self.title!r}")

    def _has(self, widget, state):
        return self._windows.call(widget.address, ACCESSIBLE, "GetState")[0] & state

    def wait_until_pressed(self, name):
        self._once_stable(lambda widgets: any(each.name == name and self._has(each, PRESSED) for each in widgets), name)

    def texts(self):
        return self._once_stable(lambda widgets: [each.name for each in widgets if each.role == "label"], "text")

    def wait_for_text(self, pattern):
        """Waits for a match in the window's labels, which have a line each."""
        return wait_for(lambda: re.search(pattern, "\n".join(self.texts())), f"{pattern!r} in {self.title!r}")

    def wait_until_gone(self, pattern):
        wait_for(lambda: not re.search(pattern, "\n".join(self.texts())), f"{pattern!r} to leave {self.title!r}")

    def wait_for_focus(self, pattern):
        """Waits until the focus is on a widget whose name, as a screen reader says it, matches."""
        def look(widgets):
            return any(re.search(pattern, each.name) and self._has(each, FOCUSED) for each in widgets)

        self._once_stable(look, f"the focus on {pattern!r}")

    def document(self):
        """What the window's first text view holds."""
        views = self._once_stable(lambda widgets: [each for each in widgets if each.role == "text box"], "a text view")
        return str(self._windows.call(views[0].address, "org.a11y.atspi.Text", "GetText", 0, -1))

    def box(self, name, row=""):
        """Waits until a widget is laid out and can be used. Returns its left, top, width and height."""
        def look(widgets):
            for widget in widgets:
                if widget.role in CONTROLS and widget.name == name and row in widget.description:
                    box = self._windows.call(widget.address, COMPONENT, "GetExtents", WINDOW_COORDINATES)
                    return tuple(map(int, box)) if box[2] and self._has(widget, SENSITIVE) else None
            return None

        return self._once_stable(look, repr(name))

    def size(self):
        return tuple(map(int, re.search(r"(\d+)x(\d+)", self._xdotool("getwindowgeometry", self.x_id)).groups()))

    def resize(self, width, height):
        self._xdotool("windowsize", "--sync", self.x_id, width, height)

    def _origin(self):
        """
        How far inside the X window a box's coordinates start, both across and down. Without a compositor GTK draws a
        frame around the content, and GTK 4.18 gives the content itself a negative position.
        """
        windows = self._windows
        boxes = [windows.call(child, COMPONENT, "GetExtents", WINDOW_COORDINATES)
                 for child in windows.children(self._address)]
        left, _, width, _ = (int(length) * windows.scale for length in max(boxes, key=lambda box: box[2]))
        return (self.size()[0] - width) // 2 - left

    def click(self, name, row=""):
        """`row` is part of the title of the row that a button belongs to."""
        left, top, width, height = (length * self._windows.scale for length in self.box(name, row))
        origin = self._origin()
        x, y = origin + left + width // 2, origin + top + height // 2
        self._xdotool("mousemove", "--window", self.x_id, x, y, "click", 1)

    def _focus(self):
        """There is no window manager to do this."""
        self._xdotool("windowfocus", "--sync", self.x_id)

    def press(self, *keys):
        self._focus()
        self._xdotool("key", *keys)

    def type(self, text, *keys):
        """Types the text, and then presses the keys."""
        self._focus()
        self._xdotool("type", "--", text)
        if keys:
            self.press(*keys)
