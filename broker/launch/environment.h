/* The environment that a run starts with. */
#pragma once

#include "broker/vault/vault.h"
#include "policy/config/setup.h"

typedef struct {
    GStrv variables;
    char *withheld; /* the names of the secret variables whose values the run does not get, separated by spaces */
} Environment;

/*
 * The broker's own, with stand-ins for its secrets, which go into the vault, and pointed at what askfirst provides.
 * `temporary` is the run's TMPDIR.
 */
Environment environment_for_run(const Setup *setup, Vault *vault, const char *run_id, const char *temporary);
