report_sources = files(
  'denials.c',
  'notices.c',
  'summary.c',
  'uses.c',
  'withheld.c',
)
