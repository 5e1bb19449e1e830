protocol_sources = files(
  'answer.c',
  'daemon_environment.c',
  'decider.c',
  'deed.c',
  'grant.c',
  'grant_rows.c',
  'opposition.c',
  'party.c',
  'protocol.c',
  'remark.c',
  'report.c',
  'request.c',
  'run_info.c',
  'wire.c',
)
protocol_needs = [policy]
protocol = declare_dependency(
  dependencies: protocol_needs, link_with: static_library('protocol', protocol_sources, dependencies: protocol_needs))

# D-Bus is apart, so that a run starts without loading GIO.
client = declare_dependency(
  dependencies: [protocol, gio], link_with: static_library('client', 'client.c', dependencies: [protocol, gio]))

# So is the log's encryption, which a run never needs.
seal_needs = [protocol, dependency('libsodium')]
seal = declare_dependency(
  dependencies: seal_needs, link_with: static_library('seal', 'seal.c', dependencies: seal_needs))

interface_xml = files('org.askfirst.Manager1.xml')
install_data(interface_xml, install_dir: get_option('datadir') / 'dbus-1/interfaces')

subdir('wording')
