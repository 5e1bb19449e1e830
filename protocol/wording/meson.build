wording_sources = files(
  'choices.c',
  'describe.c',
  'known.c',
  'prompt.c',
  'say.c',
  'verdict.c',
  'visible.c',
  'warning.c',
)
wording_needs = [protocol]
wording = declare_dependency(
  dependencies: wording_needs, link_with: static_library('wording', wording_sources, dependencies: wording_needs))

install_data('known.ini', install_dir: data_dir)
