guards_sources = files(
  '../history/object.c',
  'diff.c',
  'drafts.c',
  'history.c',
  'known.c',
  'own_secrets.c',
  'tool.c',
)
