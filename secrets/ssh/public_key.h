/* Public keys and certificates, as they are on the wire and in files. This does no I/O, and checks no signature. */
#pragma once

#include "secrets/ssh/wire.h"

/* The key in the text of a .pub file, or NULL. */
GBytes *ssh_key_of_public_file(const char *text);

/* Whether the text holds a private key, in any of the usual formats. */
bool ssh_file_is_private_key(const char *text);

/* The public half, which OpenSSH's own format keeps unencrypted. NULL for any other text. */
GBytes *ssh_key_of_private_file(const char *text);

/* The text of a .pub file. */
char *ssh_key_to_line(SshBytes key);

/* "SHA256:…", as ssh-keygen -l prints it. */
char *ssh_key_fingerprint(SshBytes key);

/* It borrows from the certificate. */
typedef struct {
    SshBytes authority; /* the key that has signed it */
    SshBytes principals;
    guint64 valid_after, valid_before; /* seconds since the epoch */
    bool is_for_host;
    bool has_critical_options;
} SshCertificate;

/* False for a plain key. */
bool ssh_certificate_parse(SshBytes key, SshCertificate *certificate);

/* The key that a certificate is for. For a plain key, a copy. */
GBytes *ssh_key_without_certificate(SshBytes key);
