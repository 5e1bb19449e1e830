secrets_sources += files()
