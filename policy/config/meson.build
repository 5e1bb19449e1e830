policy_sources = files(
  'cache.c',
  'cache_setup.c',
  'danger.c',
  'device.c',
  'found_reads.c',
  'identity.c',
  'near_match.c',
  'own_sandbox.c',
  'profile.c',
  'profile_path.c',
  'profile_search.c',
  'protected.c',
  'retention.c',
  'rule_notes.c',
  'rule_spelling.c',
  'rulefile.c',
  'secret_values.c',
  'settings.c',
  'setup.c',
  'setup_load.c',
  'target.c',
  'trust.c',
  'unit.c',
  'written_rule.c',
)
policy_needs = [scan]
policy = declare_dependency(
  dependencies: policy_needs, link_with: static_library('policy', policy_sources, dependencies: policy_needs))
