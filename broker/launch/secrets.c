#include "broker/launch/secrets.h"

void secrets_prepare(const SecretsPlan *plan, Services *services) {
    services->vault = plan->vault;

    /* This comes last, since it looks at what is in the vault. */
    services->network.lending = lending_new(plan);
    services->files.lending = services->network.lending;
}
