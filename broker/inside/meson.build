inside_sources = files(
  'inside.c',
  'named.c',
  'question.c',
  'status.c',
)
