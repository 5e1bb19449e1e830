policy_needs = [glib, dependency('inih')]
policy = declare_dependency(
  include_directories: root,
  dependencies: policy_needs,
  link_with: static_library('policy',
    'capability.c', 'device.c', 'gitconfig.c', 'grant.c', 'guard.c', 'identity.c', 'net.c', 'path.c',
    'places.c', 'policy.c', 'profile.c', 'protected.c',
    'retention.c', 'rulefile.c', 'secrets.c', 'setup.c', 'skim.c', 'survey.c', 'tree.c', 'trust.c', 'unit.c',
    include_directories: root, dependencies: policy_needs))

install_subdir('profiles', install_dir: data_dir)
