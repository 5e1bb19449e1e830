keys_sources = files('agents.c', 'destination.c', 'filter.c', 'gpg.c', 'inventory.c', 'keys.c', 'peer.c',
  'private_agent.c')
