subdir('desktop')

interface = []
foreach suffix, part : {'h': 'header', 'c': 'body'}
  interface += custom_target(input: interface_xml, output: 'interface.' + suffix,
    command: [find_program('gdbus-codegen'), '--interface-info-' + part, '--interface-prefix', 'org.askfirst.',
      '--output', '@OUTPUT@', '@INPUT@'])
endforeach

daemon_sources = files(
  'announce.c',
  'answers.c',
  'audit.c',
  'brokers.c',
  'chain.c',
  'grants.c',
  'main.c',
  'peer.c',
  'prompts.c',
  'prune.c',
  'request.c',
  'requests.c',
  'runs.c',
  'scratch.c',
  'search.c',
  'server.c',
  'store.c',
)

executable('askfirstd', daemon_sources, desktop_sources, interface,
  dependencies: [client, undo, wording, dependency('sqlite3', version: '>= 3.35')],
  install: true, install_dir: helper_dir)
