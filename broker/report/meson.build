report_sources = files(
  'denials.c',
  'explanation.c',
  'limit_notices.c',
  'notices.c',
  'quotes.c',
  'summary.c',
  'telling.c',
  'unwrap.c',
  'uses.c',
  'withheld.c',
)
