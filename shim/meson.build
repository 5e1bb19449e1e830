# It is loaded into every program of a run, so it brings no sanitizer and defines what fortified headers would rename.
# Fedora and Arch fortify through -Wp, which outranks a plain -U.
#
# A program may bring a C library of its own, however old. So the shim is linked with an empty one, and asks for no
# version of any symbol; nor does it pack its relocations, which takes glibc 2.36. It has to name one, since a Go program
# may use the loader and no library.
empty_libc = shared_library('empty-libc', 'empty_libc.c',
  link_args: ['-nostdlib', '-Wl,-soname,libc.so.6'], override_options: ['b_sanitize=none'])

shared_module('askfirst-shim', 'cancel.c', 'exe.c', 'next.c', 'open.c', 'retry.c', 'socket.c',
  include_directories: root, c_args: ['-Wp,-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS', '-Wno-missing-prototypes'],
  link_args: ['-nodefaultlibs', '-Wl,--push-state,--no-as-needed,@0@,--pop-state'.format(empty_libc.full_path()), '-lgcc',
    cc.get_supported_link_arguments('-Wl,-z,nopack-relative-relocs')],
  link_depends: empty_libc, override_options: ['b_sanitize=none'], install: true, install_dir: helper_dir)
