/* The secrets that a command gives: git's credential helper, gh, and those in the user's [source] section. */
#pragma once

#include "broker/vault/outside.h"
#include "broker/vault/vault.h"
#include "policy/config/setup.h"

typedef struct {
    const Setup *setup;
    const Policy *policy; /* with the grants */
    Vault *vault;
    GStrv *variables; /* the command's environment, which gets the stand-ins */
} Sources;

/* Adds them to the vault. No command runs until its secret is first used. */
void sources_add(const Sources *sources);

/* The parts of that */
void git_source_add(const Sources *sources);
void gh_source_add(const Sources *sources);

/* The shape of a stand-in whose secret has not been seen. */
#define UNSEEN_SECRET "Secret00000000000000000000000000000000000"

/* Runs a line of shell outside the run, and fails unless that succeeds. The error holds none of its output. */
bool source_run(const char *command, const char *input, OutsideResult *result, GError **error);

/* A SecretFetch for a secret whose `source` is a command that prints it on its first line. */
bool source_fetch_line(const Secret *secret, void *data, Credential *credential, GError **error);

/* Whether the user has let the run read the real file at this path. */
bool source_is_handed_over(const Sources *sources, const char *path);
