duration_source = files('duration.c')

subdir('undo')
subdir('wrap')

executable('askfirst', 'front.c', 'own_broker.c', 'run.c', 'usage.c', 'wrapped.c',
  dependencies: terminal, install: true)

manage_sources = files(
  'access.c',
  'ask_inside.c',
  'details.c',
  'doctor.c',
  'ending.c',
  'export.c',
  'grant.c',
  'grants.c',
  'held_grants.c',
  'known_agents.c',
  'listing.c',
  'log.c',
  'log_encrypt.c',
  'log_print.c',
  'main.c',
  'manager.c',
  'output.c',
  'own_broker.c',
  'past_runs.c',
  'question.c',
  'requests.c',
  'revoke.c',
  'runs.c',
  'secrets.c',
  'settings.c',
  'status.c',
  'trust.c',
  'usage.c',
  'watch.c',
  'why.c',
)
executable('askfirst-manage', manage_sources, undo_command_sources, wrap_command_sources, duration_source,
  dependencies: [terminal, client, unseal, overview, dependency('jansson')], install: true, install_dir: helper_dir)
