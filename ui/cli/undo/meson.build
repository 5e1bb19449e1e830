undo_command_sources = files(
  'changes.c',
  'checkpoints.c',
  'choosing.c',
  'diff.c',
  'rewind.c',
  'steps.c',
  'store.c',
)
