scan_sources = files(
  'git_includes.c',
  'git_logins.c',
  'git_owner.c',
  'git_repository.c',
  'git_scan.c',
  'gitconfig.c',
  'gitconfig_parser.c',
  'gitlink.c',
  'scan.c',
  'scan_cache.c',
  'stamps.c',
)
scan_needs = [rules]
scan = declare_dependency(
  dependencies: scan_needs, link_with: static_library('scan', scan_sources, dependencies: scan_needs))
