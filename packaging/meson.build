prefix = get_option('prefix')
datadir = get_option('datadir')
paths = {'bindir': prefix / get_option('bindir'), 'datadir': prefix / datadir, 'helperdir': prefix / helper_dir}

# systemd searches ~/.local/share and the other XDG data folders, but not ~/.local/lib.
unit_dir = (prefix == '/usr' ? 'lib' : datadir) / 'systemd/user'

foreach source, destination : {
  'askfirstd.service.in': unit_dir / 'askfirstd.service',
  'org.askfirst.Manager1.service.in': datadir / 'dbus-1/services/org.askfirst.Manager1.service',
  'completions/bash.sh': datadir / 'bash-completion/completions/askfirst',
  'completions/fish': datadir / 'fish/vendor_completions.d/askfirst.fish',
  'completions/zsh': datadir / 'zsh/site-functions/_askfirst',
}
  configure_file(input: source, output: fs.name(destination), configuration: paths, install_dir: fs.parent(destination))
endforeach
configure_file(input: 'completions/askfirst-complete.sh', output: 'askfirst-complete', configuration: paths,
  install_dir: helper_dir, install_mode: 'rwxr-xr-x')

install_man('man/askfirst.1', 'man/askfirstd.1', 'man/askfirst-profile.5')
install_data('../README.md', install_dir: datadir / 'doc/askfirst')
install_subdir('../docs', install_dir: datadir / 'doc/askfirst')

if gtk.found() and adwaita.found()
  install_data('org.askfirst.Settings.metainfo.xml', install_dir: datadir / 'metainfo')
endif
