/* Checks what a run hands over for the user's gpg. */
#pragma once

#include "secrets/ssh/wire.h"

enum { GPG_EXIT_ERROR = 2 };

typedef enum { PAYLOAD_OTHER, PAYLOAD_COMMIT, PAYLOAD_TAG } PayloadType;

/* Goes by the headers that git requires of each, in their order. */
PayloadType gpg_payload_type(SshBytes payload);

/* Whether the text is fit to select a key: an ID, a fingerprint, or a name and address. */
bool gpg_is_key_name(const char *text);

bool gpg_is_armored_signature(SshBytes signature);

/* The home folder that gpg would use in this process's environment, resolved. */
char *gpg_home(void);
