desktop_sources = files(
  'launcher.c',
  'notice.c',
  'popup.c',
  'text.c',
)
