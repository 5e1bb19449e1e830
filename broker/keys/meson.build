keys_sources = files()
