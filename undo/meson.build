undo_sources = files(
  'changes.c',
  'limit.c',
  'plan.c',
  'reach.c',
  'recorder.c',
  'restore.c',
  'shelf.c',
  'snapshot.c',
  'state.c',
)
undo_needs = [wording]
undo = declare_dependency(
  dependencies: undo_needs, link_with: static_library('undo', undo_sources, dependencies: undo_needs))
