#include "policy/rules/judge_parts.h"

Kind kind_of_action(Action action) {
    switch (action) {
    case ACTION_READ:
    case ACTION_READ_TREE:
        return KIND_READ;
    case ACTION_EXECUTE:
        return KIND_EXEC;
    case ACTION_WRITE:
    case ACTION_WRITE_TREE:
    case ACTION_SET_ATTRIBUTES:
    case ACTION_MAKE_DIRECTORY:
    case ACTION_MAKE_UNNAMED:
    case ACTION_PLACE:
    case ACTION_LINK:
    case ACTION_MOVE:
    case ACTION_CARRY:
    case ACTION_REMOVE:
    case ACTION_REMOVE_DIRECTORY:
        return KIND_WRITE;
    case ACTION_USE_DEVICE:
        return KIND_DEVICE;
    case ACTION_LOOK_UP:
    case ACTION_CONNECT:
        return KIND_NET;
    case ACTION_LISTEN:
        return KIND_LISTEN;
    case ACTION_CONNECT_SOCKET:
    case ACTION_BIND_ABSTRACT:
        return KIND_SOCKET;
    case ACTION_READ_MASKED:
        return KIND_MASK;
    case ACTION_READ_WITH_SECRET:
        return KIND_SECRET_READ;
    case ACTION_CHANGE_WITH_SECRET:
        return KIND_SECRET;
    case ACTION_LOG_IN:
        return KIND_SSH;
    case ACTION_SIGN:
        return KIND_SIGN;
    case ACTION_OPEN_URL:
        return KIND_URL;
    }
    g_assert_not_reached();
}

Action action_of_kind(Kind kind) {
    static const Action actions[] = {
        [KIND_READ] = ACTION_READ,
        [KIND_WRITE] = ACTION_WRITE,
        [KIND_EXEC] = ACTION_EXECUTE,
        [KIND_NET] = ACTION_CONNECT,
        [KIND_LISTEN] = ACTION_LISTEN,
        [KIND_SOCKET] = ACTION_CONNECT_SOCKET,
        [KIND_DEVICE] = ACTION_USE_DEVICE,
        [KIND_MASK] = ACTION_READ_MASKED,
        [KIND_SECRET_READ] = ACTION_READ_WITH_SECRET,
        [KIND_SECRET] = ACTION_CHANGE_WITH_SECRET,
        [KIND_SSH] = ACTION_LOG_IN,
        [KIND_SIGN] = ACTION_SIGN,
        [KIND_URL] = ACTION_OPEN_URL,
    };
    return actions[kind];
}

bool action_changes_file(Action action) {
    return kind_of_action(action) == KIND_WRITE;
}

Outcome judge(const Subject *subject, const Capability *capability, const Facts *facts, const Policy *policy) {
    Case c = {
        .subject = subject,
        .action = capability->action,
        .kind = kind_of_action(capability->action),
        .target = capability->target,
        .facts = facts,
        .policy = policy,
    };

    /* No rule and no grant covers a URL: the user is asked about each one. */
    if (c.kind == KIND_URL)
        return outcome_new(VERDICT_ASK, REASON_NO_RULE, c.kind);

    if (kind_is_file(c.kind) || c.kind == KIND_DEVICE)
        return judge_file(&c);
    if (kind_is_secret(c.kind))
        return judge_secret(&c);
    if (c.kind == KIND_MASK)
        return judge_mask(&c);
    if (c.kind == KIND_SSH || c.kind == KIND_SIGN)
        return outcome_for(&c, c.kind, c.target);
    return judge_network(&c);
}
