inside_sources = files(
  'checkpoint.c',
  'inside.c',
  'named.c',
  'question.c',
  'status.c',
)
