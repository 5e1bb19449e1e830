# These link only with clang and the sanitizers. scripts/fuzz builds and runs them.
fuzz = static_library('fuzz', 'fuzz.c', shipped_source, c_args: shipped_args, dependencies: policy,
  build_by_default: false)

fuzzers = []
foreach name : ['dns', 'endpoint', 'escapes', 'gitconfig', 'guard', 'net', 'object', 'path', 'profile', 'program',
                'rulefile', 'secrets', 'trust', 'undo', 'words']
  fuzzers += executable('fuzz-' + name, 'fuzz-' + name + '.c',
    link_with: fuzz, link_args: '-fsanitize=fuzzer', dependencies: broker, build_by_default: false)
endforeach
alias_target('fuzzers', fuzzers)
