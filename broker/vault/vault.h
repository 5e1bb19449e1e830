/* A run's secrets, each with its stand-in. They stay in the broker's memory. Any thread may use the vault. */
#pragma once

#include "policy/rules/judge.h"

typedef struct Vault Vault;

/* It lasts as long as the vault, and does not change. */
typedef struct {
    char *name;   /* a variable's, or one such as "git" or "npm". Several secrets may share it. */
    char *source; /* for a person: "the environment", a file's path, or a command */
    char *stand_in;
    GStrv hosts;     /* the network targets that its source names, and outside which it never goes; or NULL */
    bool is_claimed; /* Only the project names those hosts. */
} Secret;

/* What is sent in a stand-in's place. Clearing it wipes it. */
typedef struct {
    char *user; /* for Basic authentication, in place of whatever the run sent; or NULL to keep that */
    char *value;
} Credential;

void credential_clear(Credential *credential);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Credential, credential_clear)

/* `project` may be NULL. Nothing is read or written until the first secret is added. */
Vault *vault_new(const char *agent, const char *project);

/*
 * Adds a secret, unless it is there already. `hosts` ends with NULL, or is NULL. A source that has several values under
 * one name, for the same hosts, must tell them apart in `source`; otherwise the later takes the place of the earlier.
 */
const Secret *vault_add(Vault *vault, const char *name, const char *source, const char *value,
                        const char *const *hosts);

/* Gets a value from outside the run. It may take long, and its message must not hold the value. */
typedef bool (*SecretFetch)(const Secret *secret, void *data, Credential *credential, GError **error);

/* Adds a secret whose value is fetched when it is first needed. Its stand-in has the shape of `example`. */
const Secret *vault_add_deferred(Vault *vault, const char *name, const char *source, const char *example,
                                 const char *const *hosts, SecretFetch fetch, void *data);

/* Sets `is_claimed`, before the run starts. */
void vault_mark_claimed(const Secret *secret);

/* The stand-in that vault_add() would give, for a value that can never be lent. */
char *vault_stand_in(Vault *vault, const char *name, const char *source, const char *value);

/* Whether any run of this agent and project may have got `text` for that secret. `host` is its first, or NULL. */
bool vault_is_stand_in(Vault *vault, const char *name, const char *source, const char *host, const char *text);

/* All secrets so far, oldest first, in a new array that does not own them. */
GPtrArray *vault_list(Vault *vault);

/* Only for a use that the judge has allowed. This may run a command, so it is not for the main loop. */
bool vault_fetch(Vault *vault, const Secret *secret, Credential *credential, GError **error);

/* After a host has refused a deferred secret: the next use fetches it anew. */
void vault_forget(Vault *vault, const Secret *secret);

/* The fact about a secret for a target of the kind `net`, HOST:PORT. */
SecretHome secret_home(const Secret *secret, const char *endpoint);

/* A secret that a rule or grant lets be used, or asked for, at a host. */
typedef struct {
    const Secret *secret;
    char *endpoint; /* a network target: a name, *.DOMAIN or an address, with or without a port */
} Binding;

/* A new array that owns its Bindings. */
GPtrArray *vault_bindings(Vault *vault, const Policy *policy);
