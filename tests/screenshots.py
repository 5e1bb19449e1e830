"""Draws the README's pictures into the folder that it is given. scripts/screenshots runs it."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import World, put, wait_for
from harness.desktop import Desktop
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


def draw(world, folder):
    desktop = Desktop(world, screen="2000x1500", dunst=False)
    windows = Windows(world, desktop, SCALE)
    project = world.repository("webshop")
    notes = put(world.home / "Notes/todo.md")
    orders = put(world.home / "Documents/exports/orders.csv")

    for kind, target, *flags in [("read", world.sibling, "--project", project), ("write", notes.parent),
                                 ("net", "registry.npmjs.org"), ("net", "localhost:5432", "--project", project),
                                 ("device", "camera", "--deny")]:
        world.grant(kind, target, *flags, agent="claude")
    world.grant("net", "pypi.org", agent="codex")
    world.grant("device", "gpu", agent="gemini")
    world.sh(f"cat ../lib/hello.txt; echo >> {notes}", agent="claude", cwd=project)

    script = f"child_process.execSync('grep -c paid {orders}; true', {{shell: 'bash'}})"
    world.start("node", "-e", script, agent="claude", cwd=project)
    dialog = windows.find("claude wants")
    dialog.box("Allow")
    capture(desktop, dialog, folder / "dialog.png")
    dialog.press("Escape")

    world.spawn(world.program, "settings", env={"ADW_DEBUG_COLOR_SCHEME": "prefer-dark"})
    settings = windows.find("Agent Permissions")
    settings.click("claude")
    settings.wait_for_text("From Its Profile")
    capture(desktop, settings, folder / "settings.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as no_programs:
        with World(Path(os.environ["ASKFIRST_PREFIX"]).resolve(), no_programs) as made:
            made.may_ask = True
            draw(made, Path(sys.argv[1]).resolve())
