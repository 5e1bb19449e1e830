/* Tables from an Address to the Aliases that it has. */
#pragma once

#include "policy/rules/facts.h"

GHashTable *alias_table_new(void);

/* Makes `name`, which has to outlive the table, the address's latest alias. The oldest may have to go. */
void alias_table_add(GHashTable *table, const Address *address, const char *name);

/* Adds what /etc/hosts says of the address, after the aliases that are there. The file is read once. */
void aliases_add_static(Aliases *aliases, const Address *address);
