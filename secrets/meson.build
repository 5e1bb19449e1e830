# Each room adds what the broker links to this list, and builds its own helper programs.
secrets_sources = files('stand_in.c')
subdir('mask')
subdir('lender')
subdir('ssh')
subdir('gpg')

secrets_needs = [wording]
secrets = declare_dependency(
  dependencies: secrets_needs, link_with: static_library('secrets', secrets_sources, dependencies: secrets_needs))
