/*
 * The judge gives every verdict: for the broker, for the floor, and for `askfirst why`. It is pure: it reads no disk,
 * clock or environment, and changes nothing.
 *
 * Each kind of target goes through the same steps:
 *   1. What gains the run nothing, such as opening a pipe that it holds, needs no capability and is allowed.
 *   2. What is protected is denied.
 *   3. The rules speak, and their allow or deny is final.
 *   4. Where they say to ask, an exception may allow instead.
 *   5. What is left is asked, unless no prompt could be of use; then it is denied.
 */
#pragma once

#include "policy/rules/facts.h"
#include "policy/rules/policy.h"

/* Who is acting. */
typedef struct {
    const char *home;
    const char *project; /* or NULL */
    const char *git_dir; /* the project's, or NULL */
    Role role;
    const char *server; /* the name of the [server] that a command is, or NULL */
} Subject;

/* How a call uses its target. Each action needs a capability of one Kind. */
typedef enum {
    /* On a path. If that is a device node, the first and the third use the device. */
    ACTION_READ,
    ACTION_EXECUTE,
    ACTION_WRITE,      /* create, open or truncate a file */
    ACTION_READ_TREE,  /* read all that lies below it, now and later */
    ACTION_WRITE_TREE, /* likewise */
    ACTION_SET_ATTRIBUTES,
    ACTION_MAKE_DIRECTORY,
    ACTION_MAKE_UNNAMED, /* make a file with no name in this directory */
    ACTION_PLACE,        /* put something at this name, by mknod, symlink, bind, link or rename */
    ACTION_LINK,         /* give it another name */
    ACTION_MOVE,         /* take it from this name */
    ACTION_CARRY,        /* move it from or to this path, as part of a directory whose move is allowed */
    ACTION_REMOVE,
    ACTION_REMOVE_DIRECTORY,

    ACTION_USE_DEVICE, /* by its target, with no node */

    /* On a host, a port or a unix socket */
    ACTION_LOOK_UP,
    ACTION_CONNECT,
    ACTION_LISTEN,
    ACTION_CONNECT_SOCKET,
    ACTION_BIND_ABSTRACT,

    ACTION_READ_MASKED, /* on a path */

    /* With the user's credentials, which the run never holds */
    ACTION_READ_WITH_SECRET,
    ACTION_CHANGE_WITH_SECRET,
    ACTION_LOG_IN,
    ACTION_SIGN,

    ACTION_OPEN_URL,
} Action;

typedef struct {
    Action action;
    const char *target; /* in its stored form */
} Capability;

typedef enum {
    REASON_RULE,    /* for any verdict: the outcome's rule gives it */
    REASON_NO_RULE, /* for asking */

    /* What gains the run nothing */
    REASON_ALREADY_HELD,
    REASON_BOUND_TO_FAIL,
    REASON_PRIVATE_ADDRESS, /* it listens on loopback, or under a name that nobody trusts */

    /* The exceptions, which turn an ask into an allow */
    REASON_OWN_PROCESS,
    REASON_SYSTEM_INFORMATION, /* the part of /proc that belongs to no process, and what ps shows of any */
    REASON_HARMLESS_DEVICE,
    REASON_OWN_TERMINAL,
    REASON_PUBLIC_LISTING, /* of the project's ancestors, /dev, /tmp and the like */
    REASON_NEW_SCRATCH,
    REASON_OWN_SCRATCH,
    REASON_EMPTY_CONTAINER,
    REASON_GOES_WITH_FOLDER,
    REASON_HARMLESS_CHANGE,
    REASON_CHECKED_CONTENT,  /* Only the bytes that were checked may be put there. */
    REASON_DEFERRED_CONTENT, /* What the call writes has to be held back, and judged before it is put there. */
    REASON_DRAFT,            /* The same for a file that would run later: the call gets a draft in its place. */
    REASON_NO_SECRET,
    REASON_SSH_SETTINGS, /* what ssh needs to read, other than private keys */
    REASON_MASKED,       /* The call gets the masked view of the file, and never the file. */
    REASON_OWN_SERVER,
    REASON_GOES_WITH_CREDENTIAL, /* a host at which the run may use a secret or a key */
    REASON_CLOSED_PORT,          /* a datagram to it reaches nobody */
    REASON_THIS_COMPUTER_ONLY,   /* the listener is kept to loopback */

    /* Denials, whatever is granted */
    REASON_PROTECTED,
    REASON_PRIVATE,       /* it is the agent's alone, and a command asks */
    REASON_OTHER_PROCESS, /* or one of the kernel's settings in /proc */

    /* Denials in place of a prompt that would be of no use */
    REASON_QUIET_RULE,
    REASON_NOT_BOUND, /* no rule or grant names this secret with this host */
    REASON_TOO_BROAD,
    REASON_NO_SERVER,
    REASON_ADDRESS_SORTING,
    REASON_GIT_COPIES, /* git copies an object that it cannot link */
    REASON_DISPENSABLE,
    REASON_PUBLIC_HALF,  /* ssh gets that of a private key, and then has the agent sign */
    REASON_EDITOR_PROBE, /* Vim only tries whether it may create files */

    REASON_FACT_MISSING,
} Reason;

/* For an ask to read a secret file: the target of the mask grant that the prompt offers first. */
typedef enum { MASK_OFFER_NONE, MASK_OFFER_FILE, MASK_OFFER_PROJECT } MaskOffer;

typedef struct {
    Verdict verdict;
    Reason reason;
    const Rule *rule; /* owned by the policy; NULL where none had a say */
    Kind kind;        /* of the capability that was judged */

    /* The name by which it was judged, if that is not the capability's own: a device's target, or a host's alias. */
    const char *alias;

    MaskOffer mask_offer;

    /* With REASON_FACT_MISSING the verdict is to deny, and the caller may find this out and call again. */
    Fact missing;
} Outcome;

Outcome judge(const Subject *subject, const Capability *capability, const Facts *facts, const Policy *policy);

/* Whether no prompt is ever for this path: home, ~/.config and the like, or an ancestor of home or of the project. */
bool judge_is_too_broad(const Subject *subject, const Policy *policy, const char *path);

/* Whether the rule binds a secret to a host: lets it be used there, or asked for. `now` is as in Facts. */
bool judge_rule_binds(const Rule *rule, gint64 now);

Kind kind_of_action(Action action);

/* The action that stands for a kind, where a person names one. */
Action action_of_kind(Kind kind);

/* Whether the action changes what is at its path. */
bool action_changes_file(Action action);
