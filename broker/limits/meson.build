limits_sources = files(
  'cgroup.c',
  'culling.c',
  'pacer.c',
  'reserve.c',
  'scope.c',
  'survey.c',
  'usage.c',
  'watcher.c',
)
