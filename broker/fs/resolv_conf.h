/*
 * What a run reads as /etc/resolv.conf. With the real file's search list, a prompt would name a host that nobody asked
 * for. The server's address does not matter, since the broker answers every query.
 */
#pragma once

#include "broker/call/target.h"

/* All zeros if there is no such file. */
struct stat resolv_conf_status(void);

/* Whether the target is that file, by whatever name. `at_launch` is an earlier resolv_conf_status(). */
bool resolv_conf_is(const Target *target, const struct stat *at_launch);

/* A descriptor for reading the substitute, or a negative errno. */
int resolv_conf_open_substitute(void);
