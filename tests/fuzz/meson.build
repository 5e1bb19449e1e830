# These link only with clang and the sanitizers. scripts/fuzz builds and runs them.
fuzz = static_library('fuzz', 'fuzz.c', shipped_source, c_args: shipped_args, dependencies: policy,
  build_by_default: false)

# Every fuzz-NAME.c is a target, with its seeds in seeds/NAME.
found = run_command('sh', '-c', 'cd "$0" && ls fuzz-*.c', meson.current_source_dir(), check: true).stdout().split()

# The sources that are in no library, and the functions that a target replaces with its own __wrap_NAME.
more_sources = {
  'history': files('../../broker/history/git.c', '../../broker/history/tips.c', '../../broker/history/versions.c'),
  'time': duration_source,
  'wrap': files('../../ui/cli/wrap/line.c', '../../ui/cli/wrap/traces.c'),
}
replaced = {
  'history': ['git_start'],
  'intent': ['process_is_member', 'process_strings'],
  'logins': ['vault_add_deferred', 'vault_mark_claimed'],
}

fuzzers = []
foreach file : found
  name = file.substring(5, -2)
  link_args = ['-fsanitize=fuzzer']
  foreach function : replaced.get(name, [])
    link_args += '-Wl,--wrap=' + function
  endforeach

  fuzzers += executable('fuzz-' + name, file, more_sources.get(name, []),
    link_with: fuzz, link_args: link_args, dependencies: [terminal, lender, seal], build_by_default: false)
endforeach
alias_target('fuzzers', fuzzers)
