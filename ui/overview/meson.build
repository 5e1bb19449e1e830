overview_sources = files(
  'access.c',
  'holdings.c',
  'reach.c',
  'run_list.c',
)
overview_needs = [broker, client, unseal]
overview = declare_dependency(
  dependencies: overview_needs, link_with: static_library('overview', overview_sources, dependencies: overview_needs))
