#include "broker/inside/named.h"

#include "broker/judge/file_facts.h"
#include "broker/net/aliases.h"

static void gather_host(NamedInquiry *named, const char *target) {
    Facts *facts = &named->inquiry.facts;
    g_autofree char *host = net_host(target, &facts->port);
    if (!address_parse(g_str_equal(host, NET_LOOPBACK) ? "127.0.0.1" : host, &named->address))
        return;

    aliases_add_static(&named->aliases, &named->address);
    facts->address = &named->address;
    facts->aliases = &named->aliases;
}

void named_inquiry_init(NamedInquiry *named, Kind kind, const char *target) {
    *named = (NamedInquiry){.inquiry = {.capability = {action_of_kind(kind), target}, .facts = {.owner = OWNER_OTHER}}};
    if (kind == KIND_NET)
        gather_host(named, target);
    if (kind == KIND_DEVICE)
        file_facts_of_device_target(target, &named->inquiry.facts);
}
