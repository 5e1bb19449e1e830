/* What the handlers of socket calls work with, and the handlers themselves, which broker/trap/table.c names. */
#pragma once

#include "broker/fs/files.h"
#include "broker/judge/asking.h"
#include "broker/lend/lending.h"
#include "broker/net/names.h"
#include "broker/net/nameserver.h"
#include "broker/net/own_files.h"
#include "broker/net/own_sockets.h"

typedef struct {
    const Access *access;
    const Asker *asker;
    const Floor *floor;
    const Files *files; /* for the file that a unix bind makes */
    Names *names;
    Nameserver *nameserver;
    OwnSockets *own_sockets;
    OwnFiles *own_files;
    Lending *lending; /* NULL in a run that has nothing to lend */
} Network;

Network network_make(const Files *files, const Asker *asker, bool asks_at_lookup);

typedef Result NetworkHandler(const Network *network, Call *call);

/* The broker performs each of these on its duplicate of the caller's socket. */
NetworkHandler handle_connect;                                 /* connect.c */
NetworkHandler handle_bind, handle_listen;                     /* bind.c */
NetworkHandler handle_sendto, handle_sendmsg, handle_sendmmsg; /* send.c */
NetworkHandler handle_recvfrom, handle_recvmsg;                /* receive.c */
