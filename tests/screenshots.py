"""Draws the manual's pictures into the folder that it is given. scripts/screenshots runs it."""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import World, put, wait_for
from harness.desktop import Desktop
from harness.desktops import Gnome, Sway
from harness.windows import Windows

SCALE = 2
BORDER = 5 * SCALE  # what GTK draws in place of a shadow where there is no compositor
RADIUS = 12 * SCALE


def capture(desktop, window, path):
    """Saves a window once it has stopped changing, with the corners and the shadow that a desktop would give it."""
    desktop.output("xdotool", "mousemove", 9999, 9999, "windowfocus", "--sync", window.x_id)
    frames = []

    def is_still():
        desktop.output("import", "-window", window.x_id, path)
        frames.append(desktop.output("identify", "-format", "%#", path))
        return frames[-3:] == frames[-1:] * 3

    wait_for(is_still, "the window to come to rest")
    desktop.output("mogrify", "-shave", BORDER, "+repage", path)
    width, height = map(int, desktop.output("identify", "-format", "%w %h", path).split())
    subprocess.run(["convert", path, "(", "-size", f"{width}x{height}", "xc:black", "-fill", "white", "-draw",
                    f"roundrectangle 0,0 {width - 1},{height - 1} {RADIUS},{RADIUS}", ")", "-alpha", "off", "-compose",
                    "CopyOpacity", "-composite", "-compose", "Over", "(", "+clone", "-background", "black", "-shadow",
                    "40x16+0+6", ")", "+swap", "-background", "none", "-layers", "merge", "+repage", "-strip",
                    "-depth", "8", path], check=True)


def start_claude(world, project, *commands):
    """A stand-in for the agent, which has its profile and starts these commands."""
    script = f"import subprocess\nfor command in {commands!r}:\n    subprocess.run(['bash', '-c', command])"
    program = put(world.bin / "claude", f"#!/usr/bin/python3\n{script}\n", 0o755)
    return world.start(program.name, agent=None, cwd=project)


def draw_notification(world, kind, area, path):
    desktop = kind(world)
    put(world.home / "Documents/exports/orders.csv")
    start_claude(world, world.repository("webshop"), "grep -c paid ~/Documents/exports/orders.csv")
    world.request()

    time.sleep(2)  # Neither server says when a banner has been drawn.
    desktop.screenshot(path)
    subprocess.run(["mogrify", "-crop", area, "+repage", "-strip", path], check=True)


def draw_windows(world, folder):
    desktop = Desktop(world, screen="2000x1500", dunst=False)
    windows = Windows(world, desktop, SCALE, for_pictures=True)
    project = world.repository("webshop")
    notes = put(world.home / "Notes/todo.md")
    put(world.home / "Documents/exports/orders.csv")

    for kind, target, *flags in [("read", world.sibling, "--project", project), ("write", notes.parent),
                                 ("net", "registry.npmjs.org"), ("net", "localhost:5432", "--project", project),
                                 ("device", "camera", "--deny")]:
        world.grant(kind, target, *flags, agent="claude")
    world.grant("net", "pypi.org", agent="codex")
    world.grant("device", "gpu", agent="gemini")
    world.sh(f"cat ../lib/hello.txt; echo >> {notes}", agent="claude", cwd=project)

    put(project / "src/cart.js", "export const cart = [];\n")
    put(project / "data/prices.json", "{}\n")
    start_claude(world, project, "echo 'export const tax = 0.2;' >> src/cart.js", "rm -r data",
                 "grep -c paid ~/Documents/exports/orders.csv")
    dialog = windows.find("claude wants")
    dialog.box("Allow")
    capture(desktop, dialog, folder / "dialog.png")
    dialog.press("Escape")

    world.spawn(world.program, "settings", env={"ADW_DEBUG_COLOR_SCHEME": "prefer-dark"})
    settings = windows.find("Agent Permissions")
    settings.click("claude")
    settings.wait_for_text("From Its Profile")
    capture(desktop, settings, folder / "settings.png")

    settings.click("Runs")
    settings.click("Details")
    settings.wait_for_text("Checkpoints")
    capture(desktop, settings, folder / "run.png")


def in_new_world(draw, *arguments):
    with tempfile.TemporaryDirectory() as no_programs:
        with World(Path(os.environ["ASKFIRST_PREFIX"]).resolve(), no_programs) as world:
            world.may_ask = True
            draw(world, *arguments)


if __name__ == "__main__":
    images = Path(sys.argv[1]).resolve()
    in_new_world(draw_windows, images)
    in_new_world(draw_notification, Gnome, "640x250+320+0", images / "gnome.png")
    in_new_world(draw_notification, Sway, "340x130+940+0", images / "mako.png")
