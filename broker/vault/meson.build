vault_sources = files(
  'gh_source.c',
  'git_settings.c',
  'git_source.c',
  'outside.c',
  'outside_environment.c',
  'sources.c',
  'stand_in_key.c',
  'vault.c',
)
