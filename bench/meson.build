# scripts/bench builds this.
executable('bare-broker', 'bare_broker.c',
  dependencies: [dependency('libseccomp', native: true), dependency('threads', native: true)],
  c_args: '-D_GNU_SOURCE', native: true, build_by_default: false)
