fixture = static_library('fixture', 'fixture.c', dependencies: policy, build_by_default: false)

unit_tests = []
foreach name : ['capability', 'duration', 'grant', 'identity', 'path', 'policy', 'protected', 'rulefile', 'unit', 'words']
  program = executable('test-' + name, 'test-' + name + '.c', name == 'duration' ? duration_source : [],
    link_with: fixture, dependencies: [policy, words], build_by_default: false)
  # Run a program by hand, without --seed, to try other random cases.
  test(name, program, args: ['--tap', '--seed', 'R02S0123456789abcdef0123456789abcdef'], protocol: 'tap', timeout: 120)
  unit_tests += program
endforeach
alias_target('unit-tests', unit_tests)
