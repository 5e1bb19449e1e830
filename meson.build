project('askfirst', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized', 'b_pie=true'])

fs = import('fs')
cc = meson.get_compiler('c')
foreach native : [false, true]
  add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes',
    language: 'c', native: native)
endforeach

add_project_arguments(
  cc.get_supported_arguments('-fstack-protector-strong', '-fstack-clash-protection',
    host_machine.cpu_family() == 'aarch64' ? '-mbranch-protection=standard' : '-fcf-protection'),
  language: 'c')
add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')
# It needs the optimizer, and hides calls from the sanitizers. A distribution's own level stands.
if (get_option('optimization') not in ['0', 'plain'] and get_option('b_sanitize') == 'none'
    and not ' '.join(get_option('c_args')).contains('_FORTIFY_SOURCE'))
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=3', language: 'c')
endif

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

# Each folder uses only those that come before it.
subdir('base')
subdir('shim')
subdir('policy')
subdir('protocol')
subdir('undo')
subdir('secrets')
subdir('daemon')
subdir('broker')
subdir('ui')
subdir('packaging')
subdir('bench')
subdir('tests/unit')
subdir('tests/fuzz')
