undo = declare_dependency(
  dependencies: policy,
  link_with: static_library('undo',
    'changes.c', 'plan.c', 'reach.c', 'recorder.c', 'restore.c', 'seal.c', 'shelf.c', 'state.c', dependencies: policy))
