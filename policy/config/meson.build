policy_sources = files(
  'danger.c',
  'device.c',
  'identity.c',
  'profile.c',
  'protected.c',
  'retention.c',
  'rulefile.c',
  'setup.c',
  'target.c',
  'trust.c',
  'unit.c',
)
policy_needs = [scan]
policy = declare_dependency(
  dependencies: policy_needs, link_with: static_library('policy', policy_sources, dependencies: policy_needs))
