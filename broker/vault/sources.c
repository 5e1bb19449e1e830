#include "broker/vault/sources.h"

#include "base/disk.h"
#include "base/places.h"

#include <string.h>
#include <sys/stat.h>

enum { NOT_FOUND = 127 };

bool source_run(const char *command, const char *input, OutsideResult *result, GError **error) {
    OutsideCommand shell = {
        .argv = (const char *[]){"sh", "-c", command, NULL}, .input = input, .input_size = strlen(input), .extra = -1};
    if (!outside_run(&shell, result, error))
        return false;

    if (result->status == NOT_FOUND)
        return fail(error, "its program was not found on PATH, outside the folders that the run can write");
    if (result->status != 0)
        return fail(error, "it exited with status %d; the user can try it in a terminal to see why", result->status);
    return true;
}

bool source_fetch_line(const Secret *secret, void *data G_GNUC_UNUSED, Credential *credential, GError **error) {
    g_auto(OutsideResult) result = {0};
    if (!source_run(secret->source, "", &result, error))
        return false;

    /* pass keeps notes on the lines after the secret. */
    size_t length = strcspn(result.output, "\r\n");
    if (length == 0)
        return fail(error, "it printed nothing");

    *credential = (Credential){.value = g_strndup(result.output, length)};
    return true;
}

bool source_is_handed_over(const Sources *sources, const char *path) {
    const Setup *setup = sources->setup;
    Subject subject = {.home = places_home(), .project = setup->project, .git_dir = setup->git_dir};
    Facts facts = {.now = g_get_real_time(), .type = S_IFREG, .owner = OWNER_OTHER, .secrecy = SECRECY_SECRET};
    g_autofree char *canonical = path_canonical(path, NULL);

    Outcome outcome = judge(&subject, &(Capability){ACTION_READ, canonical}, &facts, sources->policy);
    return outcome.verdict == VERDICT_ALLOW && outcome.reason == REASON_RULE;
}

/* A variable of the launch environment outweighs a command for the same name. */
static void add_configured(const Sources *sources, const char *name, const char *command) {
    if (g_getenv(name))
        return;

    const Secret *secret =
        vault_add_deferred(sources->vault, name, command, UNSEEN_SECRET, NULL, source_fetch_line, NULL);
    *sources->variables = g_environ_setenv(*sources->variables, name, secret->stand_in, TRUE);
}

void sources_add(const Sources *sources) {
    for (char **source = sources->setup->sources; source && *source; source++) {
        g_auto(GStrv) name_and_command = g_strsplit(*source, "=", 2);
        add_configured(sources, name_and_command[0], name_and_command[1]);
    }

    git_source_add(sources);
    gh_source_add(sources);
}
