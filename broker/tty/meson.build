tty_sources = files(
  'escapes.c',
  'leader.c',
  'relay.c',
)
