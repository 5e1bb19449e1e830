subdir('desktop')

interface = []
foreach suffix, part : {'h': 'header', 'c': 'body'}
  interface += custom_target(input: interface_xml, output: 'interface.' + suffix,
    command: [find_program('gdbus-codegen'), '--interface-info-' + part, '--interface-prefix', 'org.askfirst.',
      '--output', '@OUTPUT@', '@INPUT@'])
endforeach

# Each folder uses only those that come before it.
daemon_sources = files(
  'peers/clients.c',
  'peers/peer.c',
  'peers/reply.c',
  'store/filesystem.c',
  'store/full_disk.c',
  'store/schema.c',
  'store/statement.c',
  'store/store.c',
  'log/chain.c',
  'log/entry.c',
  'log/log.c',
  'log/logged_runs.c',
  'log/prune.c',
  'log/sealing.c',
  'log/search.c',
  'grants/grants.c',
  'grants/overlap.c',
  'grants/table.c',
  'requests/answers.c',
  'requests/domain.c',
  'requests/lifting.c',
  'requests/missed.c',
  'requests/notes.c',
  'requests/pending.c',
  'requests/prompts.c',
  'requests/queue.c',
  'requests/reminders.c',
  'requests/requests.c',
  'requests/settlement.c',
  'requests/throttle.c',
  'runs/cleanup.c',
  'runs/orphans.c',
  'runs/run.c',
  'runs/runs.c',
  'runs/scratch.c',
  'methods/broker_methods.c',
  'methods/brokers.c',
  'methods/checks.c',
  'methods/manager.c',
  'methods/manager_methods.c',
  'methods/service.c',
  'server.c',
)

sqlite = dependency('sqlite3', version: '>= 3.35')
psl = dependency('libpsl')

daemon_needs = [client, seal, undo, wording, sqlite, psl]
daemon = declare_dependency(
  dependencies: daemon_needs,
  link_with: static_library('daemon', daemon_sources, desktop_sources, interface, dependencies: daemon_needs))

executable('askfirstd', 'main.c', dependencies: daemon, install: true, install_dir: helper_dir)
