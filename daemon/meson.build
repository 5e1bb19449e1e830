protocol = declare_dependency(
  dependencies: policy,
  link_with: static_library('protocol', 'client/protocol.c', 'client/queue.c', 'client/wire.c', dependencies: policy))
client = declare_dependency(
  dependencies: [protocol, gio],
  link_with: static_library('client', 'client/client.c', dependencies: [protocol, gio]))

interface = []
foreach suffix, part : {'h': 'header', 'c': 'body'}
  interface += custom_target(input: 'org.askfirst.Manager1.xml', output: 'interface.' + suffix,
    command: [find_program('gdbus-codegen'), '--interface-info-' + part, '--interface-prefix', 'org.askfirst.',
      '--output', '@OUTPUT@', '@INPUT@'])
endforeach

executable('askfirstd',
  'service/announce.c', 'service/answers.c', 'service/audit.c', 'service/brokers.c', 'service/chain.c',
  'service/grants.c', 'service/main.c', 'service/peer.c', 'service/prompts.c', 'service/prune.c', 'service/request.c',
  'service/requests.c', 'service/runs.c', 'service/scratch.c', 'service/search.c', 'service/server.c',
  'service/store.c', interface, popup_source,
  dependencies: [client, undo, words, dependency('sqlite3', version: '>= 3.35')], install: true, install_dir: helper_dir)

install_data('org.askfirst.Manager1.xml', install_dir: get_option('datadir') / 'dbus-1/interfaces')
