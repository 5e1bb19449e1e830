"""Tab, in real bash, zsh and fish."""
import re

import pytest

from harness import put
from harness.tmux import Tmux


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes(world, shell):
    share = world.prefix / "share"
    world.env["XDG_DATA_DIRS"] = f"{share}:/usr/share"
    put(world.home / ".bashrc", "PS1='tab> '; . /usr/share/bash-completion/bash_completion\n")
    put(world.home / ".zshrc", f"PS1='tab> '; fpath+=({share}/zsh/site-functions); autoload compinit; compinit -u\n")
    put(world.home / ".config/fish/config.fish",
        "function fish_prompt; echo 'tab> '; end; set fish_autosuggestion_enabled 0\n")
    (world.home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or it reads every manual page
    put(world.project / "subfolder/file")
    put(world.project / "subfile")
    world.grant("read", world.sibling, agent="someone")
    world.start("cat", world.taxes)
    request = world.request()["id"]
    [run] = world.listing("ps")

    tmux = Tmux(world, columns=200)
    tmux.type(f"exec {shell}")
    tmux.shows("^tab>")
    for typed, added in [
        ("doc", "tor"),
        ("--vers", "ion"),
        ("run --no-", "ask"),
        ("run --profile read-", "only"),
        ("run --read hel", "lo.txt"),
        ("run --read=hel", "lo.txt"),
        ("run --project subf", "older/"),
        ("run --net=pypi.org:443 --agent x whoam", "i"),
        ("run --seal -- cat hel", "lo.txt"),
        ("run -- ls --almost", "-all"),
        ("allow ", request),
        (f"deny {request} --scope=pro", "ject"),
        ("stop ", run["id"]),
        ("undo ", run["id"]),
        ("undo 1 a b hel", "lo.txt"),
        ("revoke ", "1"),
        ("grant some", "one"),
        ("grant --for 1h x sock", "et"),
        ("grant x read ~/Docu", "ments/"),
        ("log --event deni", "al"),
    ]:
        tmux.keys("-l", f"askfirst {typed}\t")
        tmux.shows("^tab> askfirst " + re.escape(typed + added) + " *$")
        tmux.keys("C-u")
        tmux.shows("^tab> *$")
