secrets_sources += files('command_line.c', 'config.c', 'known_hosts.c', 'message.c', 'public_key.c', 'wire.c')

# What a run's own helpers need to talk to the broker's agent.
agent_client = static_library('agent-client', 'client.c', 'command_line.c', 'wire.c', dependencies: base)

ssh_wrappers = helper_dir / 'wrappers/ssh'
executable('ssh', 'wrapper.c', link_with: agent_client, dependencies: base,
  install: true, install_dir: ssh_wrappers)
foreach name : ['scp', 'sftp']
  install_symlink(name, pointing_to: 'ssh', install_dir: ssh_wrappers)
endforeach
