words = declare_dependency(
  dependencies: policy,
  link_with: static_library('words', 'choices.c', 'known.c', 'words.c', dependencies: policy))
popup_source = files('notify/popup.c', 'notify/text.c')
