tty_sources = files(
  'escapes.c',
  'leader.c',
  'pty.c',
  'relay.c',
  'screen.c',
)
