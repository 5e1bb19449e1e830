/* A [server NAME] section: one of the agent's commands, known by its command line, that gets more than the others. */
#pragma once

#include "base/base.h"

typedef struct {
    char *name;
    char *origin;         /* of the section's first line */
    GPtrArray *commands;  /* of GStrv: the command lines that start it */
    GPtrArray *variables; /* patterns of the variables that it alone gets */
} Server;

void server_free(gpointer server);

bool server_name_check(const char *name, GError **error);

/* The server of that name in an array of Server, or NULL. */
Server *servers_named(const GPtrArray *servers, const char *name);

/* The same, but it adds one that is missing. */
Server *servers_obtain(GPtrArray *servers, const char *name, const char *origin);

bool server_add_command(Server *server, const char *text, GError **error);

bool server_gets_variable(const Server *server, const char *name);

/* The server that the canonical `program` is with these arguments, or NULL. `program` may be NULL. */
const Server *servers_find(const GPtrArray *servers, const char *program, char *const *argv);
