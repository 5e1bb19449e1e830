lend_sources = files(
  'attendant.c',
  'client_settings.c',
  'dial.c',
  'foresight.c',
  'lender_process.c',
  'lending.c',
  'push.c',
  'roots.c',
  'trust.c',
)

install_subdir('trust', install_dir: helper_dir)
