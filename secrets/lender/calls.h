/* The lender's calls to the broker about one connection, which channel.h describes. Errors are refusals. */
#pragma once

#include "secrets/lender/conversation.h"

/* Each returns a socket, or -1. */
int broker_take_client(int channel);
int broker_dial(int channel, GError **error);

bool broker_choose(int channel, const char *name, guint16 port);
bool broker_knows(int channel, const char *stand_in);

/* Stops waiting, and closes the channel for good, if the socket `client` is hung up. */
bool broker_lend(int channel, int client, const char *stand_in, const Head *request, const Purpose *purpose, Loan *loan,
                 GError **error);

void broker_forget(int channel, const char *stand_in);
void broker_report_distrust(int channel);
