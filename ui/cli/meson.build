duration_source = files('duration.c')

subdir('undo')

executable('askfirst', 'front.c', 'run.c', 'usage.c', dependencies: terminal, install: true)

executable('askfirst-manage',
  undo_command_sources, 'doctor.c', 'grants.c', 'listing.c', 'log.c', 'main.c', 'manager.c', 'question.c', 'requests.c', 'runs.c',
  'settings.c', 'trust.c', 'usage.c', 'watch.c', 'why.c', duration_source,
  dependencies: [terminal, client, dependency('jansson')], install: true, install_dir: helper_dir)
