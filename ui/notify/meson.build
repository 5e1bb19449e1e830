# The dialog uses this too.
screen_source = files('screen.c')

executable('askfirst-notify', 'layout.c', 'notifier.c', screen_source,
  dependencies: [base, gio, dependency('libnotify')], install: true, install_dir: helper_dir)

executable('askfirst-notice', 'layout.c', 'notice.c', screen_source,
  dependencies: [base, gio, dependency('libnotify')], install: true, install_dir: helper_dir)
