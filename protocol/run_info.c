#include "protocol/run_info.h"

#include "policy/config/identity.h"
#include "protocol/protocol.h"

#define PROMPT_IN_TERMINAL "terminal"

void run_info_free(RunInfo *info) {
    g_free(info->id);
    g_free(info->agent);
    g_free(info->project);
    g_free(info->repository);
    g_free(info->withheld);
    g_free(info->bus);
    g_free(info->temporary);
    g_strfreev(info->argv);
    g_strfreev(info->secrets);
    g_strfreev(info->display);
    g_free(info);
}

GVariant *run_info_to_variant(const RunInfo *info) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "id", info->id);
    field_text(&fields, "agent", info->agent);
    field_bytes(&fields, "project", info->project);
    field_bytes(&fields, "repository", info->repository);
    field_text(&fields, "withheld", info->withheld);
    field_text(&fields, "bus", info->bus);
    field_bytes(&fields, "temporary", info->temporary);
    field_list(&fields, "argv", info->argv);
    field_list(&fields, "secrets", info->secrets);
    field_list(&fields, "display", info->display);
    field_number(&fields, "started", info->started);
    field_number(&fields, "timeout", info->timeout);
    field_number(&fields, "has_commands", info->has_commands);
    field_number(&fields, "takes_packed_grants", info->takes_packed_grants);
    field_number(&fields, "label", info->label);
    if (info->asks_in_terminal)
        field_text(&fields, "prompt", PROMPT_IN_TERMINAL);
    return g_variant_builder_end(&fields);
}

RunInfo *run_info_from_variant(GVariant *fields, GError **error) {
    g_autoptr(RunInfo) info = g_new0(RunInfo, 1);
    info->id = g_strdup(field_get(fields, "id"));
    info->agent = g_strdup(field_get(fields, "agent"));
    info->project = g_strdup(field_get(fields, "project"));
    info->withheld = g_strdup(field_get(fields, "withheld"));
    info->bus = g_strdup(field_get(fields, "bus"));
    info->temporary = g_strdup(field_get(fields, "temporary"));
    info->argv = field_get_list(fields, "argv");
    info->secrets = field_get_list(fields, "secrets");
    info->display = field_get_list(fields, "display");
    info->started = field_get_number(fields, "started");
    info->timeout = field_get_number(fields, "timeout");
    info->has_commands = field_get_number(fields, "has_commands") != 0;
    info->takes_packed_grants = field_get_number(fields, "takes_packed_grants") != 0;
    info->label = field_get_number(fields, "label");
    info->asks_in_terminal = g_strcmp0(field_get(fields, "prompt"), PROMPT_IN_TERMINAL) == 0;

    /* A broker of release 0.1.0 gives none. */
    const char *repository = field_get(fields, "repository");
    info->repository = g_strdup(repository ? repository : info->project);

    if (!info->id || !info->agent) {
        (void)fail(error, "a run registers once, with an agent and an ID of its own");
        return NULL;
    }
    if (!agent_name_check(info->agent, error))
        return NULL;

    return g_steal_pointer(&info);
}
