#include "protocol/party.h"

#include "protocol/protocol.h"

static const char *const names[] = {
    [PARTY_UNSTATED] = NULL, [PARTY_RUN] = "agent", [PARTY_AGENT] = "agent", [PARTY_COMMAND] = "command"};

const char *party_name(Party party) {
    return names[party];
}

void party_add_to_fields(Party party, GVariantBuilder *fields) {
    field_text(fields, "subject", party_name(party));
    field_number(fields, "has_commands", party == PARTY_AGENT || party == PARTY_COMMAND);
}

Party party_from_fields(GVariant *fields) {
    const char *name = field_get(fields, "subject");
    if (g_strcmp0(name, names[PARTY_COMMAND]) == 0)
        return PARTY_COMMAND;
    if (g_strcmp0(name, names[PARTY_AGENT]) != 0)
        return PARTY_UNSTATED;

    return field_get_number(fields, "has_commands") ? PARTY_AGENT : PARTY_RUN;
}
