duration_source = files('duration.c')

executable('askfirst',
  'doctor.c', 'grants.c', 'listing.c', 'log.c', 'main.c', 'manager.c', 'question.c', 'requests.c', 'run.c', 'runs.c',
  'trust.c', 'usage.c', 'why.c', duration_source,
  dependencies: [broker, client, words, dependency('jansson')], install: true)
