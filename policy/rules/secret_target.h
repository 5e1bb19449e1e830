/*
 * The targets of secret and secret-read, NAME@HOST[:PORT][/PATH], and of ssh, [USER@]HOST[:PORT]. HOST is as in net.h,
 * but no range. A part that is left out stands for any, and a path for all that lies below it.
 */
#pragma once

#include "base/base.h"

/* As a secret's host, this stands for those that the secret's own source names, and for no other. */
#define SECRET_OWN_HOSTS "*"

typedef struct {
    char *name;     /* the secret's or the user's; NULL for any user */
    char *endpoint; /* a network target: the host, with its port if there is one */
    char *path;     /* starts with a slash and does not end in one; or NULL */
} SecretTarget;

void secret_target_clear(SecretTarget *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SecretTarget, secret_target_clear)

/* Takes a stored target apart. */
SecretTarget secret_target_split(const char *target);

/* The stored form. `name` and `path` may be NULL, and `port` 0. `path` has no query, and no "." or ".." in it. */
char *secret_target_join(const char *name, const char *host, guint16 port, const char *path);

/* Each takes what a person wrote, and returns the stored form. */
char *secret_target_parse(const char *text, GError **error);
char *ssh_target_parse(const char *text, GError **error);

bool secret_target_covers(const char *outer, const char *inner);

bool secret_name_is_valid(const char *name);

/*
 * The form in which a URL's path is judged, in a request and in a rule: "" for the root. NULL for a path that a host
 * could take for one that does not lie below its start.
 */
char *secret_path_normalise(const char *path);
