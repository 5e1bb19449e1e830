terminal_sources = files(
  'card.c',
  'choice.c',
  'input.c',
  'keyboard.c',
  'keys.c',
  'overlay.c',
  'prompter.c',
)
terminal_needs = [broker]
terminal = declare_dependency(
  dependencies: terminal_needs, link_with: static_library('terminal', terminal_sources, dependencies: terminal_needs))
