undo_sources = files(
  'blob.c',
  'change_kind.c',
  'changes.c',
  'file_content.c',
  'limit.c',
  'opener.c',
  'path_set.c',
  'plan.c',
  'prune.c',
  'record.c',
  'recorder.c',
  'restore.c',
  'snapshot.c',
  'state.c',
  'store.c',
)
undo_needs = [wording]
undo = declare_dependency(
  dependencies: undo_needs, link_with: static_library('undo', undo_sources, dependencies: undo_needs))
