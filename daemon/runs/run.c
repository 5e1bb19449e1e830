#include "daemon/runs/run.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/rules/secrets.h"

#include <signal.h>

Run *run_new(RunInfo *info, Peer *broker) {
    Run *run = g_new0(Run, 1);
    run->info = info;
    run->broker = broker;
    run->stop_replies = g_array_new(FALSE, FALSE, sizeof(Reply));

    /* The daemon scrubs the command line, since compiling the patterns would slow every start of a broker. */
    if (info->argv)
        run->command = secrets_scrub_command(info->argv, info->secrets);
    else
        run->command = g_strdup("");
    g_clear_pointer(&info->argv, g_strfreev);
    return run;
}

void run_free(Run *run) {
    for (guint i = 0; i < run->stop_replies->len; i++)
        reply_return(g_array_index(run->stop_replies, Reply, i), NULL);

    g_array_unref(run->stop_replies);
    g_strfreev(run->floor);
    g_free(run->command);
    run_info_free(run->info);
    g_free(run);
}

void run_stop(Run *run, Reply reply) {
    peer_send(run->broker, 0, "Stop", NULL);

    /* After Ctrl-Z the broker would not hear that. */
    if (run->broker->pid > 0)
        kill(run->broker->pid, SIGCONT);
    g_array_append_val(run->stop_replies, reply);
}

GVariant *run_to_variant(const Run *run) {
    /* Clients get only what is named here, so never the secrets. */
    const RunInfo shown = {
        .id = run->info->id,
        .agent = run->info->agent,
        .project = run->info->project,
        .withheld = run->info->withheld,
        .started = run->info->started,
        .timeout = run->info->timeout,
        .has_commands = run->info->has_commands,
        .asks_in_terminal = run->info->asks_in_terminal,
        .bus = run->info->bus,
        .display = run->info->display,
    };
    g_autoptr(GVariant) registered = g_variant_ref_sink(run_info_to_variant(&shown));

    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(registered);
    g_variant_dict_insert(&fields, "command", "^ay", run->command);
    g_variant_dict_insert(&fields, "pid", "x", (gint64)run->broker->pid);
    return g_variant_dict_end(&fields);
}

static bool run_holds(const Run *run, const Grant *grant) {
    return grant_is_for(grant, run->info->agent, run->info->project, run->info->repository, run->info->id);
}

static bool trees_overlap(const char *first, const char *second) {
    return path_within(first, second) || path_within(second, first);
}

bool run_escapes_deny(const Run *run, const Grant *deny) {
    if (!run_holds(run, deny) || !kind_is_file(deny->kind))
        return false;

    /* A deny of anything but reading is lost only where the floor lets the run write. */
    if (deny->kind != KIND_READ) {
        const char *temporary = run->info->temporary;
        if (temporary && trees_overlap(deny->target, temporary))
            return true;

        g_autofree char *cache = places_cache(run->info->agent);
        return trees_overlap(deny->target, cache);
    }

    for (char **tree = run->floor; tree && *tree; tree++)
        if (trees_overlap(deny->target, *tree))
            return true;
    return false;
}

bool run_keeps_allow(const Run *run, const Grant *allow) {
    /* Of all grants, only those of exec become part of a floor. */
    if (!run_holds(run, allow) || allow->kind != KIND_EXEC)
        return false;

    for (char **tree = run->floor; tree && *tree; tree++)
        if (path_within(allow->target, *tree))
            return true;
    return false;
}
