/* Where a login goes, as a target of the kind ssh. */
#pragma once

#include "broker/keys/inventory.h"
#include "broker/keys/peer.h"
#include "secrets/ssh/message.h"

/* What the run's last few ssh processes said that they were going to. Any thread may use it. */
typedef struct Destinations Destinations;

Destinations *destinations_new(void);
void destinations_note(Destinations *destinations, pid_t pid, const SshHost *host);

/* NULL if the user's or the host's name is not fit for a target. */
char *destination_target(SshBytes user, const SshHost *host);

typedef struct {
    char *target;  /* NULL as above */
    char *warning; /* NULL for a host that is known */
} Login;

void login_clear(Login *login);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Login, login_clear)

/* `host_key` is that of a verified bind, or has no bytes. */
Login destination_of_login(Destinations *destinations, const Inventory *inventory, const Peer *peer,
                           const AgentRequest *request, SshBytes host_key);
