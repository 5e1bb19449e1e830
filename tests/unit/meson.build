shipped_source = files('shipped.c')
shipped_args = '-DPROFILES_DIR="@0@"'.format(meson.project_source_root() / 'policy/profiles')

fixture = static_library('fixture', 'fixture.c', shipped_source, c_args: shipped_args, dependencies: policy,
  build_by_default: false)

resolv = cc.find_library('resolv')
sources = {'duration': duration_source}

# Every test-NAME.c is a test, so that none can be left out.
found = run_command('sh', '-c', 'cd "$0" && ls test-*.c', meson.current_source_dir(), check: true).stdout().split()

unit_tests = []
foreach file : found
  name = file.substring(5, -2)
  program = executable('test-' + name, file, sources.get(name, []),
    link_with: fixture, dependencies: [terminal, daemon, broker, lender, resolv], build_by_default: false)
  # Run a program by hand, without --seed, to try other random cases.
  test(name, program, args: ['--tap', '--seed', 'R02S0123456789abcdef0123456789abcdef'], protocol: 'tap', timeout: 120)
  unit_tests += program
endforeach
alias_target('unit-tests', unit_tests)
