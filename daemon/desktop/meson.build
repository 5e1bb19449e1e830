desktop_sources = files(
  'popup.c',
  'text.c',
)
