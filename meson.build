project('askfirst', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized', 'b_pie=true'])

cc = meson.get_compiler('c')
foreach native : [false, true]
  add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes',
    language: 'c', native: native)
endforeach

glib = dependency('glib-2.0', version: '>= 2.74')
gio = dependency('gio-unix-2.0', version: '>= 2.74')
root = include_directories('.')

# The programs find these from their own path, so each must be relative to the prefix.
helper_dir = get_option('libexecdir') / 'askfirst'
data_dir = get_option('datadir') / 'askfirst'
config = configuration_data()
config.set_quoted('VERSION', meson.project_version())
config.set_quoted('BIN_DIR', get_option('bindir'))
config.set_quoted('HELPER_DIR', helper_dir)
config.set_quoted('DATA_DIR', data_dir)
configure_file(output: 'config.h', configuration: config)

subdir('policy')
subdir('ui')
subdir('daemon/undo')
subdir('daemon')
subdir('ui/terminal')
subdir('daemon/broker')
subdir('shim')
subdir('ui/notify')
subdir('ui/gtk')
subdir('ui/cli')
subdir('tests/unit')
