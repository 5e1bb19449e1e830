/* Listens for the user's connections, and ends the daemon when there are none. */
#pragma once

#include "daemon/methods/service.h"

typedef struct Server Server;

/* `loop` is told to quit once there has been no connection for a while, or the database has been moved. */
Server *server_new(Service *service, GMainLoop *loop);

/* Keeps it from quitting when idle. */
void server_hold(Server *server);

/* Listens in a directory whose lock the caller holds, in place of any stale socket. */
bool server_listen(Server *server, int directory_fd, GError **error);
