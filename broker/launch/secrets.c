#include "broker/launch/secrets.h"

void secrets_prepare(const SecretsPlan *plan, Services *services) {
    services->vault = plan->vault;
}
