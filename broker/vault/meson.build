vault_sources = files(
  'git_settings.c',
  'stand_in_key.c',
  'vault.c',
)
