gtk = dependency('gtk4', version: '>= 4.8', required: get_option('gtk'))
adwaita = dependency('libadwaita-1', version: '>= 1.2', required: get_option('gtk'))
if not gtk.found() or not adwaita.found()
  subdir_done()
endif

gtk_sources = files(
  'actions.c',
  'adder.c',
  'agent_page.c',
  'agent_sheet.c',
  'arming.c',
  'background.c',
  'chooser.c',
  'confirm.c',
  'daemon.c',
  'details.c',
  'dialog.c',
  'diff_window.c',
  'errand.c',
  'main.c',
  'missed.c',
  'pages.c',
  'records.c',
  'resource_page.c',
  'revoking.c',
  'rewinding.c',
  'row_list.c',
  'run_sheet.c',
  'runs_page.c',
  'sheet.c',
  'sidebar.c',
  'stopping.c',
  'summary.c',
  'times.c',
  'widgets.c',
  'window.c',
)

executable('askfirst-gtk', gtk_sources, screen_source,
  # Later releases deprecate what these, the oldest supported, have no replacement for.
  c_args: ['-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8', '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2'],
  dependencies: [client, broker, unseal, overview, gtk, adwaita], install: true, install_dir: helper_dir)

install_data('org.askfirst.Settings.desktop', install_dir: get_option('datadir') / 'applications')
install_data('org.askfirst.Settings.svg', install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps')
