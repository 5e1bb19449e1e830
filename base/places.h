/* Where things are: the user's folders, and askfirst's own files. */
#pragma once

#include "base/base.h"

/* The canonical home directory. */
const char *places_home(void);

char *places_config_dir(void);
char *places_state_dir(void);

/* The folder that has a symlink to each file that holds one of the log's private keys. */
char *places_log_keys(void);

/* An agent's package caches. Only the part above askfirst's folder is resolved, since a run may write below. */
char *places_cache(const char *agent);

/* NULL where XDG_RUNTIME_DIR is unset. */
char *places_runtime_dir(void);

/* The address of the desktop's bus, or NULL. Unlike GIO's lookup, this never starts a bus. */
char *places_session_bus(void);

/* Installed files are found from the running program, so an installation can be moved. `name` may be NULL. */
char *places_program(void);
char *places_helper(const char *name);
char *places_data(const char *name);
