/* The domain that a request for a host may offer as well. Only the daemon works it out, so no broker loads libpsl. */
#pragma once

#include "base/base.h"

/*
 * "*.example.com" for "files.example.com". NULL for an address, and where the host's neighbours belong to other owners,
 * as under com, co.uk and github.io.
 */
char *domain_wider_target(const char *target);
