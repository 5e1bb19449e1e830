executable('askfirst-notify', 'notifier.c',
  include_directories: root, dependencies: [gio, dependency('libnotify')], install: true, install_dir: helper_dir)
