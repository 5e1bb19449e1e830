/* grant: an answer that is given before the question. */
#include "protocol/grant.h"
#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/secret_values.h"
#include "policy/rules/net.h"
#include "policy/rules/secrets.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/duration.h"
#include "ui/cli/held_grants.h"
#include "ui/cli/known_agents.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/question.h"
#include "ui/cli/usage.h"

#include <stdio.h>
#include <string.h>

/* Whether `folder` holds a temp, lock or journal file that goes with `path`. */
static bool has_sibling(const char *path, const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries)
        return false;

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries)) {
        g_autofree char *sibling = g_build_filename(folder, name, NULL);
        g_autofree char *owner = path_sibling_owner(sibling);
        if (g_strcmp0(owner, path) == 0)
            return true;
    }
    return false;
}

/* A run can make a folder such as ~/.config on the way, without asking. */
static bool is_made_on_the_way(const Policy *policy, const char *folder) {
    Subject subject = {.home = places_home()};
    return judge_is_too_broad(&subject, policy, folder);
}

/* Whether a run could ask for this missing path: to make it, because a rule names it, or for its lock file. */
static bool could_be_asked_for(const Question *question) {
    g_autofree char *folder = g_path_get_dirname(question->target);
    if (question->kind == KIND_WRITE && path_is_directory(folder))
        return true;
    if (has_sibling(question->target, folder))
        return true;

    g_auto(Finding) finding = {0};
    if (!question_judge(question, &finding, NULL))
        return false;
    if (question->kind == KIND_WRITE && is_made_on_the_way(finding.policy, folder))
        return true;

    const Rule *rule = finding.preview.outcome.rule;
    return rule && rule->effect != EFFECT_ALLOW;
}

/* Catches a typing error in the target of an allow. */
static bool check_target_exists(const Question *question, GError **error) {
    if (!kind_is_file(question->kind))
        return true;
    if (access(question->target, F_OK) == 0)
        return true;

    int cause = errno;
    if (cause == ENOENT && could_be_asked_for(question))
        return true;
    return fail(error, "cannot grant %s: %s", question->target, g_strerror(cause));
}

/* A word such as ssh-agent or docker names a service, and would be taken for a file in the working directory. */
static bool check_socket_name(const Question *question, const char *typed, GError **error) {
    if (question->kind != KIND_SOCKET || strpbrk(typed, "/.@~"))
        return true;
    if (access(question->target, F_OK) == 0)
        return true;

    /* A script may grant a socket that it is about to make here. */
    if (!g_regex_match_simple("agent|docker|podman|wayland|pulse|pipewire|^(ssh|gpg|x11|d-?bus|tmux)$", typed,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        words_say("there is no socket '%s' here yet; this is for %s", typed, question->target);
        return true;
    }

    if (strstr(typed, "ssh"))
        return fail(error,
                    "there is no socket '%s' here; to log in with your keys, use the kind ssh with a host, and for all "
                    "of your ssh-agent, the path \"$SSH_AUTH_SOCK\"",
                    typed);
    return fail(error, "there is no socket '%s' here; give its path, or ./%s for one that will be made here", typed,
                typed);
}

static bool is_every_host(const char *target) {
    g_autofree char *host = net_host(target, NULL);
    return g_str_equal(host, "*") || g_str_has_suffix(host, "/0");
}

static const char *warning_of_prompt(const Question *question) {
    g_auto(Finding) finding = {0};
    if (!question_judge(question, &finding, NULL))
        return NULL;

    const Outcome *outcome = &finding.preview.outcome;
    const Rule *ask = outcome->verdict == VERDICT_ASK ? outcome->rule : NULL;
    return words_warning(finding.policy, question->kind, question->target, ask);
}

/* A prompt is never for every host, nor for reading all of home, so those have warnings of their own. */
static void print_warnings(const Question *question) {
    if (question->kind == KIND_NET && is_every_host(question->target))
        puts("Warning: This covers every host: whatever the agent can read, it can send anywhere.");

    const char *warning = warning_of_prompt(question);
    if (warning)
        printf("Warning: %s\n", warning);
    else if (kind_is_file(question->kind) && path_within(places_home(), question->target))
        puts("Warning: This covers all of your home, which may hold passwords or keys that askfirst does not know of.");
}

static void tell_granted(const Question *question, const Grant *grant, const char *id, const char *duration) {
    g_autofree char *said = held_grant_describe(grant, "may now", "may not");
    if (duration)
        printf("%s, for %s.\n", said, duration);
    else
        printf("%s, until you revoke it.\n", said);

    if (grant->verdict == VERDICT_ALLOW)
        print_warnings(question);

    printf("To take it back: askfirst revoke %s\n", id);
    known_agents_hint(question->agent);
}

static void warn_if_overruled(const Question *question, const char *id) {
    g_auto(Finding) finding = {0};
    if (!question_judge(question, &finding, NULL))
        return;

    g_autofree char *obstacle = words_obstacle(&finding.preview.outcome);
    if (obstacle)
        words_say("grant %s has no effect%s", id, obstacle);
}

static void print_id(const char *id, bool json) {
    if (!json) {
        puts(id);
        return;
    }

    static const Column only_id[] = {{.key = "id"}, {0}};
    g_autoptr(Listing) listing = listing_new(only_id, true);
    listing_add(listing, g_variant_new_parsed("{'id': <%s>}", id));
}

/* The target as the log may have it. The daemon cannot tell which of this environment's values are secrets. */
static char *label_for_log(const char *target) {
    g_auto(GStrv) secrets = secrets_values(environ);
    return secrets_scrub(target, (const char *const *)secrets);
}

typedef struct {
    Verdict verdict;
    GTimeSpan duration;        /* 0: for good */
    const char *duration_text; /* as it was typed, or NULL */
    bool json;
} Terms;

static bool add_grant(const Question *question, const Terms *terms, GError **error) {
    /* This catches a typing error in a server's name. */
    g_auto(Finding) finding = {0};
    if (holder_server(question->agent) && !question_load(question, &finding, error))
        return false;
    if (terms->verdict == VERDICT_ALLOW && !check_target_exists(question, error))
        return false;

    g_autofree char *label = label_for_log(question->target);
    g_autofree char *repository = project_repository(question->project);
    Grant grant = {
        .agent = question->agent,
        .project = repository,
        .kind = question->kind,
        .target = question->target,
        .label = label,
        .scope = question->project ? SCOPE_PROJECT : SCOPE_ALWAYS,
        .verdict = terms->verdict,
        .expires = terms->duration > 0 ? g_get_real_time() + terms->duration : 0,
    };
    GDBusConnection *connection = manager_connection(error);
    if (!connection)
        return false;

    g_autoptr(GVariant) reply = client_put_grant(connection, grant_to_variant(&grant, DECIDER_COMMAND), error);
    if (!reply)
        return false;

    const char *id;
    g_auto(GStrv) unaffected_runs = NULL;
    g_auto(GStrv) notes = NULL;
    g_variant_get(reply, "(&s^as^as)", &id, &unaffected_runs, &notes);

    if (terms->json || !isatty(STDOUT_FILENO))
        print_id(id, terms->json);
    else
        tell_granted(question, &grant, id, terms->duration_text);

    for (char **note = notes; *note; note++)
        words_say("%s", *note);
    held_grants_warn_of_runs(unaffected_runs);
    if (terms->verdict == VERDICT_ALLOW)
        warn_if_overruled(question, id);
    return true;
}

int command_grant(int argc, char **argv) {
    g_autofree char *project = NULL;
    g_autofree char *duration_text = NULL;
    gboolean deny = FALSE;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &project, "DIR", "Only in this project, not in every project"),
        OPTION_VALUE("for", &duration_text, "DURATION", "Only for this long, such as 30m, 8h or 7d"),
        OPTION_FLAG("deny", &deny, "Deny it without asking"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = QUESTION_OPERANDS,
        .summary = "Allows an agent something, in live runs too. Into a pipe it prints the grant's ID.\n" QUESTION_HELP,
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    Terms terms = {.verdict = deny ? VERDICT_DENY : VERDICT_ALLOW, .duration_text = duration_text, .json = json};
    if (duration_text && !duration_parse(duration_text, &terms.duration, &error))
        return report_usage(error);

    g_auto(Question) question = {0};
    int status = question_parse(&question, operands, project);
    if (status != EXIT_SUCCESS)
        return status;

    if (!check_socket_name(&question, operands[2], &error))
        return report_failure(error);
    if (!add_grant(&question, &terms, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
