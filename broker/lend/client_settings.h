/*
 * The settings of npm, pip and Cargo may name a file of authorities, which the client then takes in place of the usual
 * variables. Only a variable of the client's own outweighs that, so the run's bundle has to hold the file's content.
 */
#pragma once

#include "broker/vault/plan.h"

/*
 * Adds the certificates that the user's and the system's settings name to `roots`. Returns the variables that have to
 * name the bundle. The lender trusts `roots`, so nothing that the run can write adds to them; a client is left as it is
 * if the bundle would then lack what its settings name.
 */
GStrv client_settings_take_over(GString *roots, const SecretsPlan *plan);
