undo_command_sources = files(
  'changes.c',
  'diff.c',
  'history.c',
  'steps.c',
  'undo.c',
)
