/* The judge's steps for hosts, ports and unix sockets. */
#include "policy/rules/judge_parts.h"

static Outcome ask_the_rules(const Case *c, const char *target) {
    Query query = query_for(c, c->kind, target);
    query.any_port = c->action == ACTION_LOOK_UP;
    Outcome outcome = outcome_of_rules(c->policy, &query);
    if (outcome.verdict != VERDICT_ASK || c->kind != KIND_NET)
        return outcome;
    return except_credential_host(c->policy, &query, outcome);
}

/* A run may talk to its own servers. Where nobody listens, the call would fail anyway. */
static Outcome except_own_server(const Case *c, Outcome ask) {
    switch (c->facts->owner) {
    case OWNER_UNKNOWN:
        return need_fact(ask, FACT_OWNER);
    case OWNER_RUN:
        return allow_instead(ask, REASON_OWN_SERVER);
    case OWNER_NOBODY:
        /* The sender of a datagram is told of that only later, if at all. */
        if (c->facts->is_datagram)
            return allow_instead(ask, REASON_CLOSED_PORT);
        return deny_instead(ask, REASON_NO_SERVER);
    case OWNER_OTHER:
    case OWNER_OTHER_COMMAND:
        break;
    }
    return ask;
}

/* A public name must not lead into the local network, nor any name but the user's own to loopback. */
static bool alias_can_stand_for(const Aliases *aliases, size_t i, const Address *address) {
    if (aliases->is_static[i])
        return true;
    if (!address_is_local(address))
        return true;
    return net_name_is_local(aliases->name[i]) && !address_is_loopback(address);
}

static Outcome judge_alias(const Case *c, const char *alias) {
    g_autofree char *target = net_target(alias, c->facts->port);
    Outcome outcome = ask_the_rules(c, target);
    outcome.alias = alias;
    return outcome;
}

/* An allow of every host is too vague to open loopback, or to outweigh what is said of a local address's latest name.
 */
static bool alias_opens_address(Outcome by_alias, const Address *address) {
    if (by_alias.verdict != VERDICT_ALLOW)
        return false;

    g_autofree char *allowed_host = net_host(by_alias.rule->target, NULL);
    return !g_str_equal(allowed_host, "*") || !address_is_local(address);
}

/*
 * A name in /etc/hosts is never looked up, so its deny can hold only at its address. Loopback is left out, since lists
 * of blocked hosts point all their names there.
 */
static bool static_alias_is_denied(const Case *c, Outcome *denial) {
    const Aliases *aliases = c->facts->aliases;
    if (address_is_loopback(c->facts->address))
        return false;

    for (size_t i = 0; i < aliases->count; i++) {
        if (!aliases->is_static[i])
            continue;

        *denial = judge_alias(c, aliases->name[i]);
        if (denial->verdict == VERDICT_DENY && denial->reason == REASON_RULE)
            return true;
    }
    return false;
}

static bool allows_every_host(Outcome outcome) {
    if (outcome.verdict != VERDICT_ALLOW)
        return false;

    g_autofree char *host = net_host(outcome.rule->target, NULL);
    return g_str_equal(host, "*");
}

/*
 * A connection goes to an address, but people grant names. So where no rule speaks of the address itself, it is judged
 * by the names that it stands for: any of them that is allowed opens it, and otherwise the prompt is for the latest.
 * Loopback is asked for by its port, since a name says nothing about which service is behind that.
 */
static Outcome judge_address(const Case *c) {
    const Address *address = c->facts->address;
    const Aliases *aliases = c->facts->aliases;
    Outcome by_address = ask_the_rules(c, c->target);
    if (by_address.rule && !allows_every_host(by_address))
        return by_address;
    if (!aliases)
        return need_fact(outcome_new(VERDICT_ASK, REASON_NO_RULE, c->kind), FACT_ALIASES);

    Outcome denial;
    if (static_alias_is_denied(c, &denial))
        return denial;
    if (by_address.rule)
        return by_address;

    Outcome by_latest_alias = by_address;
    for (size_t i = 0; i < aliases->count; i++) {
        if (!alias_can_stand_for(aliases, i, address))
            continue;

        Outcome by_alias = judge_alias(c, aliases->name[i]);
        if (alias_opens_address(by_alias, address))
            return by_alias;
        if (!by_latest_alias.alias)
            by_latest_alias = by_alias;
    }

    if (address_is_loopback(address))
        return except_own_server(c, by_address);
    return by_latest_alias;
}

static Outcome judge_connection(const Case *c) {
    Outcome outcome = c->facts->address ? judge_address(c) : ask_the_rules(c, c->target);
    if (outcome.verdict == VERDICT_ASK && c->facts->may_only_sort)
        return deny_instead(outcome, REASON_ADDRESS_SORTING);
    return outcome;
}

static bool is_denied_outright(Outcome outcome) {
    return outcome.verdict == VERDICT_DENY && outcome.reason != REASON_QUIET_RULE;
}

/* The records of a service, such as _mongodb._tcp.HOST, are the host's own, and go with it. */
static Outcome judge_lookup(const Case *c) {
    Outcome by_name = ask_the_rules(c, c->target);
    const char *host = net_service_host(c->target);
    if (host == c->target)
        return by_name;

    Outcome by_host = ask_the_rules(c, host);
    by_host.alias = host;
    if (by_name.rule && !is_denied_outright(by_host))
        return by_name;
    return by_host;
}

/* What may not listen on this computer may not listen to the network either. */
static Outcome judge_open_port(const Case *c) {
    g_autofree char *local = g_strconcat(NET_LOOPBACK ":", c->target, NULL);
    Outcome by_local_port = ask_the_rules(c, local);
    if (is_denied_outright(by_local_port))
        return by_local_port;
    return ask_the_rules(c, c->target);
}

/*
 * A program could have listened on loopback unasked. The prompt is there because the user may want the port open to the
 * network, which is unlikely of one that the kernel picks, or of a client's.
 */
static Outcome except_local_port(const Case *c, Outcome ask) {
    bool is_any_port = g_str_equal(net_listen_port(c->target), "0");
    if (is_any_port && !ask.rule)
        return allow_instead(ask, REASON_THIS_COMPUTER_ONLY);
    if (c->facts->may_be_client || c->facts->is_unattended)
        return allow_instead(ask, REASON_THIS_COMPUTER_ONLY);
    return ask;
}

static Outcome judge_local_port(const Case *c) {
    Outcome by_port = ask_the_rules(c, net_listen_port(c->target));
    if (is_denied_outright(by_port))
        return by_port;

    Outcome by_local_port = ask_the_rules(c, c->target);
    if (by_local_port.verdict != VERDICT_ASK && by_local_port.reason != REASON_QUIET_RULE)
        return by_local_port;
    if (by_port.verdict != VERDICT_ASK)
        return by_port;
    if (by_local_port.verdict != VERDICT_ASK)
        return by_local_port;
    return except_local_port(c, by_port);
}

/* To listen is to accept connections from other machines, which a loopback address cannot. */
static Outcome judge_listener(const Case *c) {
    const Address *address = c->facts->address;
    if (address && address_is_loopback(address) && !address_is_wildcard(address))
        return outcome_new(VERDICT_ALLOW, REASON_PRIVATE_ADDRESS, c->kind);

    if (net_listen_is_local(c->target))
        return judge_local_port(c);
    return judge_open_port(c);
}

static Outcome judge_unix_connection(const Case *c) {
    Outcome outcome = ask_the_rules(c, c->target);
    if (outcome.reason != REASON_PROTECTED && c->facts->protection == PROTECTION_EVERYTHING)
        return outcome_new(VERDICT_DENY, REASON_PROTECTED, c->kind);

    if (outcome.verdict != VERDICT_ASK)
        return outcome;
    return except_own_server(c, outcome);
}

static Outcome judge_abstract_name(const Case *c) {
    Outcome outcome = ask_the_rules(c, c->target);
    if (outcome.verdict != VERDICT_ASK)
        return outcome;

    if (known_places_match(policy_places(c->policy), PLACE_RESERVED_SOCKET, c->target))
        return outcome;
    return allow_instead(outcome, REASON_PRIVATE_ADDRESS);
}

Outcome judge_network(const Case *c) {
    switch (c->action) {
    case ACTION_LOOK_UP:
        return judge_lookup(c);
    case ACTION_CONNECT:
        return judge_connection(c);
    case ACTION_LISTEN:
        return judge_listener(c);
    case ACTION_CONNECT_SOCKET:
        return judge_unix_connection(c);
    case ACTION_BIND_ABSTRACT:
        return judge_abstract_name(c);
    default:
        return ask_the_rules(c, c->target);
    }
}
