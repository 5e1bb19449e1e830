duration_source = files('duration.c')

executable('askfirst', 'front.c', 'run.c', 'usage.c', dependencies: broker, install: true)

executable('askfirst-manage',
  'changes.c', 'doctor.c', 'history.c', 'undo.c',
  'grants.c', 'listing.c', 'log.c', 'main.c', 'manager.c', 'question.c', 'requests.c', 'runs.c',
  'settings.c', 'trust.c', 'usage.c', 'watch.c', 'why.c', duration_source,
  dependencies: [broker, client, words, dependency('jansson')], install: true, install_dir: helper_dir)
