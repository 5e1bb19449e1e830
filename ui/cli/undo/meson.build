undo_command_sources = files(
  'changes.c',
  'history.c',
  'undo.c',
)
