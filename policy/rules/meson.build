rules_sources = files(
  'capability.c',
  'git.c',
  'guard.c',
  'judge.c',
  'judge_file.c',
  'judge_guarded.c',
  'judge_mask.c',
  'judge_network.c',
  'judge_secret.c',
  'known_places.c',
  'net.c',
  'package.c',
  'policy.c',
  'rule.c',
  'scratch.c',
  'secret_target.c',
  'secrets.c',
  'temp_names.c',
)
rules_needs = [base]
rules = declare_dependency(
  dependencies: rules_needs, link_with: static_library('rules', rules_sources, dependencies: rules_needs))
