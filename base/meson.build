base_sources = files(
  'confine.c',
  'disk.c',
  'duration.c',
  'lock.c',
  'lookups.c',
  'path.c',
  'places.c',
  'queue.c',
  'tree.c',
)
base_needs = [glib, declare_dependency(include_directories: root)]
base = declare_dependency(
  dependencies: base_needs, link_with: static_library('base', base_sources, dependencies: base_needs))
