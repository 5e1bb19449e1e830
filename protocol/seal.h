/*
 * The encrypted part of a log entry. It is sealed to a public key, so the daemon writes it with no secret, and cannot
 * read it back. docs/audit.md gives the formats.
 */
#pragma once

#include "base/base.h"

enum { SEAL_KEY_SIZE = 32, SEAL_KEY_ID_LENGTH = 16 };

typedef struct {
    guint8 bytes[SEAL_KEY_SIZE];
} PublicKey;

typedef struct {
    PublicKey public_key;
    guint8 secret[SEAL_KEY_SIZE];
} PrivateKey;

/* A key's name: the start of its public half, in hex. */
typedef struct {
    char text[SEAL_KEY_ID_LENGTH + 1];
} KeyId;

KeyId seal_key_id(const PublicKey *key);

char *public_key_format(const PublicKey *key);
bool public_key_parse(const char *text, PublicKey *key, GError **error);

PrivateKey *private_key_generate(void);
void private_key_free(PrivateKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrivateKey, private_key_free)

/* One line, without its end. */
char *private_key_format(const PrivateKey *key);

/* NULL if the text is no key. Space around it does not matter. */
PrivateKey *private_key_parse(const char *text);

/* Takes an a{sv}, which may be floating. */
char *seal_fields(GVariant *fields, const PublicKey *key, GError **error);

/* Finds which key opens `sealed`. False if it is damaged, or in the format of a later release. */
bool seal_find_key_id(const char *sealed, KeyId *id);

/* The a{sv} that was sealed, or NULL if the text is damaged or for another key. */
GVariant *seal_open(const char *sealed, const PrivateKey *key);
