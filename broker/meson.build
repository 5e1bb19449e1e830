if host_machine.cpu_family() not in ['x86_64', 'aarch64']
  error('askfirst runs on x86-64 and aarch64')
endif

filter_generator = executable('generate-filter', 'trap/generate.c', 'trap/table.c',
  include_directories: root, dependencies: dependency('libseccomp', version: '>= 2.5', native: true), native: true)
filter = custom_target(output: 'filter.c', command: [filter_generator, host_machine.cpu_family()], capture: true)

subdir('guards')
subdir('history')
subdir('inside')
subdir('keys')
subdir('lend')
subdir('limits')
subdir('net')
subdir('report')
subdir('tty')
subdir('vault')

broker_sources = files(
  'caches/caches.c',
  'caches/mirror.c',
  'call/call.c',
  'call/claims.c',
  'call/command_error.c',
  'call/commands.c',
  'call/hold.c',
  'call/long_path.c',
  'call/resolve.c',
  'call/target.c',
  'call/tracee.c',
  'call/version.c',
  'call/walk.c',
  'client/daemon_link.c',
  'client/grant_cache.c',
  'client/grant_list.c',
  'client/methods.c',
  'client/prompts.c',
  'exec/after_drafts.c',
  'exec/boundary.c',
  'exec/command_environment.c',
  'exec/exec.c',
  'exec/installation.c',
  'exec/obstacles.c',
  'exec/program.c',
  'exec/restart.c',
  'fs/attributes.c',
  'fs/carried.c',
  'fs/change.c',
  'fs/checkpoints.c',
  'fs/draft_install.c',
  'fs/draft_open.c',
  'fs/draft_review.c',
  'fs/entry.c',
  'fs/git_links.c',
  'fs/ioctl.c',
  'fs/lingering.c',
  'fs/link.c',
  'fs/masks.c',
  'fs/open.c',
  'fs/openat2.c',
  'fs/outside_links.c',
  'fs/rename.c',
  'fs/resolv_conf.c',
  'fs/saving.c',
  'fs/secret_write.c',
  'fs/store_links.c',
  'fs/times.c',
  'fs/xattrs.c',
  'judge/access.c',
  'judge/asking.c',
  'judge/consent.c',
  'judge/content_facts.c',
  'judge/deeds.c',
  'judge/file_facts.c',
  'judge/inquiry.c',
  'judge/intent.c',
  'judge/narrowing.c',
  'judge/protected_inodes.c',
  'judge/random_names.c',
  'judge/scratch_names.c',
  'judge/ssh_files.c',
  'judge/terminals.c',
  'kernel/census.c',
  'kernel/floor.c',
  'kernel/kernel.c',
  'kernel/locks.c',
  'kernel/process.c',
  'kernel/still.c',
  'launch/command.c',
  'launch/environment.c',
  'launch/job.c',
  'launch/launch.c',
  'launch/preview.c',
  'launch/rules.c',
  'launch/run.c',
  'launch/secrets.c',
  'launch/services.c',
  'launch/streams.c',
  'trap/browser.c',
  'trap/continuing.c',
  'trap/dispatch.c',
  'trap/ipc.c',
  'trap/prctl.c',
  'trap/processes.c',
  'trap/unavailable.c',
  'trap/workers.c',
  'vault/masking.c',
)
broker_needs = [secrets, undo, wording]
broker = declare_dependency(
  dependencies: broker_needs,
  link_with: static_library('broker', broker_sources, guards_sources, keys_sources, lend_sources, vault_sources,
    inside_sources, limits_sources, net_sources, report_sources, tty_sources, filter, dependencies: broker_needs))

# Static, so that it runs from a memfd whatever the caller's environment says.
executable('askfirst-launch', 'launcher/launcher.c',
  include_directories: root, link_args: ['-static-pie', '-s'], override_options: ['b_sanitize=none'],
  install: true, install_dir: helper_dir)

executable('askfirst-command', 'launcher/command.c',
  include_directories: root, link_args: ['-static-pie', '-s'], override_options: ['b_sanitize=none'],
  install: true, install_dir: helper_dir)

executable('xdg-open', 'opener/opener.c',
  include_directories: root, override_options: ['b_sanitize=none'], install: true, install_dir: helper_dir / 'bin')

install_subdir('caches/pnpm', install_dir: helper_dir / 'wrappers')
