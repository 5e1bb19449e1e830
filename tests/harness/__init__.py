"""What the black-box tests share. Start at World."""
from .probe import AT_FDCWD, MODES, syscall_number
from .process import is_alive, wait_for
from .world import AGENT, KEY, TAXES, World, put, snapshot

__all__ = ["AGENT", "AT_FDCWD", "KEY", "MODES", "TAXES", "World", "is_alive", "put", "snapshot", "syscall_number",
           "wait_for"]
