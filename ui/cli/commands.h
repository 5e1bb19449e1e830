/* The commands of askfirst. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

int command_run(int argc, char **argv);
int command_wrap(int argc, char **argv);
int command_unwrap(int argc, char **argv);

int command_pending(int argc, char **argv);
int command_allow(int argc, char **argv);
int command_deny(int argc, char **argv);
int command_watch(int argc, char **argv);

int command_grant(int argc, char **argv);
int command_grants(int argc, char **argv);
int command_revoke(int argc, char **argv);
int command_export(int argc, char **argv);
int command_why(int argc, char **argv);
int command_access(int argc, char **argv);
int command_secrets(int argc, char **argv);
int command_trust(int argc, char **argv);

/* These work only inside a run. */
int command_status(int argc, char **argv);
int command_request(int argc, char **argv);
int command_why_inside(int argc, char **argv);
int command_checkpoint_inside(int argc, char **argv);

int command_log(int argc, char **argv);
int command_changes(int argc, char **argv);
int command_undo(int argc, char **argv);
int command_checkpoints(int argc, char **argv);
int command_checkpoint(int argc, char **argv);
int command_rewind(int argc, char **argv);
int command_store(int argc, char **argv);
int command_runs(int argc, char **argv);
int command_ps(int argc, char **argv);
int command_stop(int argc, char **argv);
int command_settings(int argc, char **argv);
int command_doctor(int argc, char **argv);
