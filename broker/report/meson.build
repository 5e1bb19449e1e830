report_sources = files(
  'denials.c',
  'explanation.c',
  'limit_notices.c',
  'notices.c',
  'outline.c',
  'quotes.c',
  'shell_prompt.c',
  'summary.c',
  'telling.c',
  'unwrap.c',
  'uses.c',
  'withheld.c',
)

install_data('shell/bashrc.sh', 'shell/prompt.fish', 'shell/zshenv',
  rename: ['bashrc.sh', 'prompt.fish', '.zshenv'], install_dir: helper_dir / 'shell')
