/*
 * The files and names that ssh's configuration mentions. Every Host and Match block is taken to apply, since nothing
 * here knows where ssh is going.
 */
#pragma once

#include "base/base.h"

/* Each member is an array of strings, without repeats. Paths are absolute, and as they were spelled. */
typedef struct {
    GPtrArray *files;       /* of configuration */
    GPtrArray *folders;     /* that ssh lists for an Include */
    GPtrArray *known_hosts; /* files */
    GPtrArray *identities;  /* files of private keys, without ".pub" */
    GPtrArray *certificates;
    GPtrArray *agents; /* sockets */
    GPtrArray *hosts;
    GPtrArray *ports;
} SshConfig;

/* Whether a file's word is to be taken. */
typedef bool (*SshConfigTrust)(const char *file, const void *data);

/* The user's and the system's files with all that they include, and ssh's defaults. */
SshConfig *ssh_config_load(const char *home, SshConfigTrust trusts, const void *data);
void ssh_config_free(SshConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SshConfig, ssh_config_free)

/* The text of one of ssh's files, or NULL. */
char *ssh_read_file(const char *path);
