subdir('rules')
subdir('scan')
subdir('config')

install_subdir('profiles', install_dir: data_dir)
