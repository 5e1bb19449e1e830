wording_sources = files(
  'choices.c',
  'known.c',
  'words.c',
)
wording_needs = [protocol]
wording = declare_dependency(
  dependencies: wording_needs, link_with: static_library('wording', wording_sources, dependencies: wording_needs))
