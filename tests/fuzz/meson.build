# These link only with clang and the sanitizers. scripts/fuzz builds and runs them.
broker_dir = '../../daemon/broker/'
fuzz_sources = {
  'dns': broker_dir + 'net/dns.c',
  'endpoint': broker_dir + 'net/endpoint.c',
  'escapes': broker_dir + 'tty/escapes.c',
  'program': broker_dir + 'program.c',
}
fuzz = static_library('fuzz', 'fuzz.c', dependencies: policy, build_by_default: false,
  c_args: '-DGUARDS_FILE="@0@"'.format(meson.project_source_root() / 'policy/profiles/guards.ini'))

fuzzers = []
foreach name : ['dns', 'endpoint', 'escapes', 'gitconfig', 'guard', 'net', 'path', 'profile', 'program', 'rulefile',
                'secrets', 'undo', 'words']
  fuzzers += executable('fuzz-' + name, 'fuzz-' + name + '.c', fuzz_sources.get(name, []),
    link_with: fuzz, link_args: '-fsanitize=fuzzer', dependencies: [policy, undo, words], build_by_default: false)
endforeach
alias_target('fuzzers', fuzzers)
