# These link only with clang and the sanitizers. scripts/fuzz builds and runs them.
fuzz = static_library('fuzz', 'fuzz.c', shipped_source, c_args: shipped_args, dependencies: policy,
  build_by_default: false)

# Every fuzz-NAME.c is a target, with its seeds in seeds/NAME.
found = run_command('sh', '-c', 'cd "$0" && ls fuzz-*.c', meson.current_source_dir(), check: true).stdout().split()

fuzzers = []
foreach file : found
  fuzzers += executable(file.substring(0, -2), file,
    link_with: fuzz, link_args: '-fsanitize=fuzzer', dependencies: [broker, lender, seal], build_by_default: false)
endforeach
alias_target('fuzzers', fuzzers)
