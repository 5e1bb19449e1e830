#include "broker/report/summary.h"

#include "broker/report/denials.h"
#include "protocol/wording/words.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LISTED = 20 };

static void print_group(const Setup *setup, const Denial *denial, gint64 count) {
    g_autofree char *action = words_action(denial->kind, denial->unit);
    g_autofree char *times = count > 1 ? g_strdup_printf(" (%" G_GINT64_FORMAT " times)", count) : g_strdup("");
    g_autofree char *cure = denial->cause
                                ? words_visible(denial->cause)
                                : words_grant_command(setup->agent, setup->project, denial->kind, denial->unit);
    fprintf(stderr, denial->cause ? "  %s%s: %s\n" : "  %s%s\n      %s\n", action, times, cure);
}

static bool same_group(const Denial *one, const Denial *other) {
    return one->kind == other->kind && g_str_equal(one->unit, other->unit);
}

static void print_denials(const Broker *broker) {
    const GPtrArray *all = denials_all(broker->denials);
    g_autofree bool *counted = g_new0(bool, all->len);
    guint groups = 0;
    for (guint i = 0; i < all->len; i++) {
        if (counted[i])
            continue;
        gint64 count = 0;
        for (guint j = i; j < all->len; j++) {
            if (same_group(all->pdata[i], all->pdata[j])) {
                count += ((const Denial *)all->pdata[j])->count;
                counted[j] = true;
            }
        }
        if (groups++ == 0)
            words_say("%s was not allowed to:", broker->setup->agent);
        if (groups <= MAX_LISTED)
            print_group(broker->setup, all->pdata[i], count);
    }
    if (groups > MAX_LISTED)
        fprintf(stderr, "  and %u more; see askfirst log\n", groups - MAX_LISTED);
}

static void explain_namespaces(const Broker *broker) {
    const char *flag = broker->setup->sandbox_flag;
    g_autofree char *command = g_strjoinv(" ", broker->options->argv);
    if (!flag)
        words_say("a program was refused a namespace: another sandbox or a container cannot start inside a run");
    else if (!strstr(command, flag))
        words_say("%s's own sandbox cannot start inside a run; switch it off with %s", broker->setup->agent, flag);
}

void summary_print(const Broker *broker, guint unsaved, const char *first_unsaved) {
    if (unsaved == 1)
        words_say("%s could not be saved, so undo cannot bring it back", first_unsaved);
    else if (unsaved)
        words_say("%s and %u more could not be saved, so undo cannot bring them back; see askfirst changes %s",
                  first_unsaved, unsaved - 1, broker->id);
    print_denials(broker);
    if (denials_all(broker->denials)->len && broker->withheld[0])
        words_say("these variables were withheld; pass one on with --env NAME: %s", broker->withheld);
    if (broker->wanted_namespace)
        explain_namespaces(broker);
}
