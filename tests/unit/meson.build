fixture = static_library('fixture', 'fixture.c', dependencies: policy, build_by_default: false)

sources = {'duration': duration_source, 'dns': files('../../daemon/broker/net/dns.c')}
resolv = cc.find_library('resolv')

unit_tests = []
foreach name : ['capability', 'device', 'dns', 'duration', 'gitconfig', 'grant', 'guard', 'identity', 'net', 'path',
                'policy', 'protected', 'rulefile', 'secrets', 'unit', 'words']
  program = executable('test-' + name, 'test-' + name + '.c', sources.get(name, []),
    link_with: fixture, dependencies: [policy, words, resolv], build_by_default: false)
  # Run a program by hand, without --seed, to try other random cases.
  test(name, program, args: ['--tap', '--seed', 'R02S0123456789abcdef0123456789abcdef'], protocol: 'tap', timeout: 120)
  unit_tests += program
endforeach
alias_target('unit-tests', unit_tests)
