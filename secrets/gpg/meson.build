secrets_sources += files('payload.c')

executable('askfirst-gpg', 'main.c', 'payload.c', link_with: agent_client, dependencies: base,
  install: true, install_dir: helper_dir)
