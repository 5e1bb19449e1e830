/* What the judge is told about the world. Whoever calls it finds these out; the judge itself looks at nothing. */
#pragma once

#include "policy/rules/net.h"

#include <sys/types.h>

/* The facts that are costly to find out. Each starts as unknown, and the judge says when it needs one. */
typedef enum { FACT_NONE, FACT_OWNER, FACT_CONTENT, FACT_SECRECY, FACT_ALIASES } Fact;

/* Whose a process in /proc, a name in /tmp, or the server behind a socket or a loopback port is. */
typedef enum {
    OWNER_UNKNOWN,
    OWNER_NOBODY,
    OWNER_RUN,
    OWNER_OTHER,         /* To a command, so are the agent's processes. */
    OWNER_OTHER_COMMAND, /* only of a process, and only to a command */
} Owner;

/* What a call would put into a guarded file. */
typedef enum {
    CONTENT_UNKNOWN,
    CONTENT_HARMLESS, /* the broker has read it, and it runs nothing that the user did not already have there */
    CONTENT_DEFERRED, /* the broker can hold it back until it has been judged in its turn */
    CONTENT_OTHER,
} Content;

/* Whether a file with a secret's name holds one. It does not if it is committed, or if the run itself has made it. */
typedef enum { SECRECY_UNKNOWN, SECRECY_NONE, SECRECY_SECRET } Secrecy;

/* Whether the broker could answer a read with a masked view, and whether it knows the form of the file. */
typedef enum { MASKABLE_NOT, MASKABLE_UNKNOWN_FORM, MASKABLE_KNOWN_FORM } Maskable;

/* What the inode of a target, or of a directory above it, is protected from. */
typedef enum { PROTECTION_NONE, PROTECTION_WRITING, PROTECTION_EVERYTHING } Protection;

typedef enum {
    DEVICE_ORDINARY,
    DEVICE_HARMLESS, /* /dev/null, /dev/tty and the like */
    DEVICE_TERMINAL_OF_RUN,
    DEVICE_OTHER_TERMINAL,
} DeviceClass;

/* Whether a secret's source names its hosts, as .npmrc does; and if so, whether the host at hand is one of them. */
typedef enum {
    HOME_UNNAMED,
    HOME_HERE,
    HOME_CLAIMED, /* It is, but only by the word of the project, which a run can write. */
    HOME_ELSEWHERE,
} SecretHome;

/* What a file is to ssh, once the run has used ssh. */
typedef enum {
    SSH_FILE_OTHER,
    SSH_FILE_PUBLIC,      /* its configuration, known hosts, a public key or a certificate */
    SSH_FILE_CLIENTS_KEY, /* a private key, which ssh or ssh-keygen is opening */
} SshFile;

enum { MAX_ALIASES = 8 };

/* The host names that an address stands for. */
typedef struct {
    const char *name[MAX_ALIASES]; /* the latest first */
    bool is_static[MAX_ALIASES];   /* the name comes from /etc/hosts */
    size_t count;
} Aliases;

typedef struct {
    gint64 now; /* microseconds since the epoch */
    Owner owner;

    /* Of a file */
    mode_t type;         /* S_IFREG and so on: of what is there, or of what the call puts there; or 0 */
    const char *spelled; /* its path before symlinks were followed, or NULL if none were */
    bool is_absent;      /* nothing has that name yet */
    bool is_made;        /* what the call puts there is new, and is not moved or linked from elsewhere */
    bool is_lasting;     /* its name ends like a temporary one, but the run has not made it */
    bool has_no_path;    /* it is a pipe, a socket or a memfd */
    bool is_dots;        /* it is the entry ".", ".." or "/", on which every change fails by itself */
    bool is_held;        /* the caller named a descriptor of its own that already gives this access */
    bool in_proc;        /* it lies in a proc file system */
    bool is_read_only;   /* by its mode */
    bool is_users;       /* it is a device node that the user owns */
    Protection protection;
    bool above_protected; /* its inode is that of an ancestor of something protected */
    bool holds_floor;     /* it is or holds a tree that the floor lets the run write, whose rule would move with it */
    SshFile ssh_file;
    Content content;
    Secrecy secrecy;
    Maskable maskable;

    /* Of a device node */
    DeviceClass device_class;
    const char *device; /* its target, such as "gpu" or "char:1:3" */

    /* Of a host or a port */
    const Address *address; /* NULL where the target is a name */
    guint16 port;
    const Aliases *aliases; /* of the address; NULL while they are unknown */
    bool may_only_sort;     /* a resolver makes such a call only to sort a name's addresses */
    bool is_datagram;
    bool may_be_client; /* it binds a UDP port, and has not yet shown whether to serve or to send from it */
    bool is_unattended; /* a prompt was tried, and nobody can be asked */

    /* Of a secret */
    SecretHome home;
} Facts;
