if host_machine.cpu_family() not in ['x86_64', 'aarch64']
  error('askfirst runs on x86-64 and aarch64')
endif

filter_generator = executable('generate-filter', 'filter/generate.c', 'filter/table.c',
  include_directories: root, dependencies: dependency('libseccomp', version: '>= 2.5', native: true), native: true)
filter = custom_target(output: 'filter.c', command: [filter_generator, host_machine.cpu_family()], capture: true)

broker = declare_dependency(
  dependencies: [card, protocol, undo, words],
  link_with: static_library('broker',
    'access.c', 'call.c', 'channel.c', 'contents.c', 'denials.c', 'dispatch.c', 'environment.c', 'floor.c', 'git.c',
    'granted.c', 'hold.c', 'inherited.c', 'job.c', 'kernel.c', 'launch.c', 'link.c', 'pins.c', 'pointers.c',
    'process.c', 'program.c', 'resolve.c', 'restart.c', 'run.c', 'saving.c', 'scratch.c', 'summary.c', 'terminals.c',
    'uses.c', 'walk.c', 'workers.c', 'calls/attribute.c', 'calls/browser.c', 'calls/entry.c', 'calls/exec.c',
    'calls/move.c', 'calls/open.c', 'calls/process.c', 'calls/receive.c', 'calls/send.c', 'calls/socket.c', 'net/dns.c',
    'net/endpoint.c', 'net/hosts.c', 'net/message.c', 'net/names.c', 'net/nameserver.c', 'net/owned.c', 'net/route.c',
    'tty/escapes.c', 'tty/leader.c', 'tty/prompter.c', 'tty/relay.c',
    filter, dependencies: [protocol, words]))

# Static, so that it runs from a memfd whatever the caller's environment says.
executable('askfirst-launch', 'launcher/launcher.c',
  include_directories: root, link_args: ['-static-pie', '-s'], override_options: ['b_sanitize=none'],
  install: true, install_dir: helper_dir)

executable('xdg-open', 'opener/opener.c',
  include_directories: root, override_options: ['b_sanitize=none'], install: true, install_dir: helper_dir / 'bin')
