/* The host names that a run has looked up, and the addresses that stand for them. Any thread may use it. */
#pragma once

#include "policy/rules/facts.h"

enum { MAX_NAMES = 4096 };

typedef struct Names Names;

Names *names_new(void);

/* Gives the name's IPv4 and IPv6 placeholders. False once the run has used MAX_NAMES others. */
bool names_placeholders(Names *names, const char *name, Address placeholders[2]);

/* NULL for a real address. */
const char *names_of_placeholder(Names *names, const Address *address);

/*
 * Looks up an allowed name that has placeholders, and remembers that its addresses stand for it. Returns an array of
 * Address, which is empty if there is no such name; NULL if the lookup failed.
 */
GArray *names_resolve(Names *names, const char *name);

/* The strings last as long as the run. */
Aliases names_of_address(Names *names, const Address *address);
