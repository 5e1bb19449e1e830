lend_sources = files()
