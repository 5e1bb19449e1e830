tty_sources = files(
  'escapes.c',
  'leader.c',
  'mark.c',
  'pty.c',
  'relay.c',
  'screen.c',
)
