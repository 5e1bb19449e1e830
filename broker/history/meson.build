executable('askfirst-history', 'git.c', 'main.c', 'object.c', 'tips.c', 'versions.c',
  dependencies: base, install: true, install_dir: helper_dir)
