# It is loaded into every program of a run, so it brings no sanitizer and defines what fortified headers would rename.
# Fedora and Arch fortify through -Wp, which outranks a plain -U.
shared_module('askfirst-shim', 'cancel.c', 'open.c', 'retry.c', 'socket.c',
  include_directories: root, c_args: ['-Wp,-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS', '-Wno-missing-prototypes'],
  override_options: ['b_sanitize=none'], install: true, install_dir: helper_dir)
