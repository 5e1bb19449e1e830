#include "broker/limits/survey.h"

#include "broker/call/commands.h"
#include "broker/report/quotes.h"
#include "policy/config/secret_values.h"

#include <sys/resource.h>

void survey_clear(Survey *survey) {
    g_free(survey->running);
}

static guint32 label_of(pid_t pid) {
    struct rlimit limit;
    if (prlimit(pid, RLIMIT_LOCKS, NULL, &limit) < 0)
        return LABEL_AGENT;
    return (guint32)limit.rlim_max;
}

static pid_t find_first_process(const GPtrArray *members) {
    const Member *oldest = NULL;
    for (guint i = 0; i < members->len; i++) {
        const Member *member = members->pdata[i];
        if (!oldest || member->times.started < oldest->times.started)
            oldest = member;
    }
    return oldest ? oldest->pid : 0;
}

static bool begins_command(const Member *member, pid_t first, bool has_commands) {
    if (!has_commands)
        return member->parent == first;

    guint32 label = label_of(member->pid);
    return label != LABEL_AGENT && label != label_of(member->parent);
}

/* A zombie has no memory, and is no longer running. */
static const Member *find_latest_command(const GPtrArray *members, bool has_commands) {
    pid_t first = find_first_process(members);
    const Member *latest = NULL;
    for (guint i = 0; i < members->len; i++) {
        const Member *member = members->pdata[i];
        if (member->memory == 0 || !begins_command(member, first, has_commands))
            continue;
        if (!latest || member->times.started >= latest->times.started)
            latest = member;
    }
    return latest;
}

/* The broker's environment is that of the launch, so it has the values that must not be shown. */
static char *describe_command(const Member *member, pid_t broker) {
    g_auto(GStrv) argv = process_strings(member->pid, "cmdline");
    g_auto(GStrv) variables = process_strings(broker, "environ");
    if (!argv[0] || !variables[0])
        return NULL;

    g_auto(GStrv) secrets = secrets_values(variables);
    return quote_arguments_without(argv, secrets);
}

Survey survey_run(pid_t broker, bool has_commands) {
    g_autoptr(Census) census = census_new(broker, 0);
    const GPtrArray *members = census_update(census);

    Survey survey = {.usage = usage_measure(broker, members)};
    survey.usage.memory = usage_measure_exactly(members);

    const Member *latest = find_latest_command(members, has_commands);
    if (latest)
        survey.running = describe_command(latest, broker);
    return survey;
}
