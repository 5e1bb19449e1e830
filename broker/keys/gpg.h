/*
 * Signs and verifies commits and tags with the user's gpg, which runs outside the run with fixed arguments. The run
 * reaches neither the keyring nor gpg-agent, which would sign or decrypt anything.
 */
#pragma once

#include "broker/keys/peer.h"
#include "broker/vault/plan.h"

/* If the user has a keyring, this has git in the run call askfirst-gpg. */
void gpg_prepare(const SecretsPlan *plan);

/* Each gives the reply for askfirst-gpg. */
GByteArray *gpg_sign(const Consent *consent, const Peer *peer, SshBytes key, SshBytes payload);
GByteArray *gpg_verify(const Consent *consent, SshBytes signature, SshBytes payload);
