wrap_command_sources = files('line.c', 'shells.c', 'traces.c', 'wrap.c')

install_data('init.fish', 'init.sh', install_dir: helper_dir / 'wrap')
