/* Fills a run's vault, and sets up what lends its secrets. */
#pragma once

#include "broker/launch/services.h"
#include "broker/vault/plan.h"

void secrets_prepare(const SecretsPlan *plan, Services *services);
