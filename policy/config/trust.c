#include "policy/config/trust.h"

#include "base/disk.h"
#include "policy/config/identity.h"
#include "policy/config/rulefile.h"
#include "policy/config/trust_record.h"

#include <string.h>

/* A file's rules while they are being collected. */
typedef struct {
    const char *folder;
    GHashTable *lines;
} RuleSet;

char *trust_file(const char *project) {
    return g_build_filename(project, ".askfirst", NULL);
}

static bool could_leave_project(const char *value) {
    if (value[0] == '/' || g_str_has_prefix(value, "~/"))
        return false;

    g_auto(GStrv) names = g_strsplit(value, "/", -1);
    return g_strv_contains((const char *const *)names, "..");
}

/* No part of a line can hold a newline, so those keep the parts apart. */
static bool collect_rule(const RuleLine *line, void *data, GError **error G_GNUC_UNUSED) {
    const RuleSet *set = data;

    /* ../lib is another rule in a working tree that lies elsewhere, and not the one that the user was shown. */
    g_autofree char *parent = g_path_get_dirname(set->folder);
    g_autofree char *start = g_uri_escape_string(could_leave_project(line->value) ? parent : "", "/", FALSE);

    g_hash_table_add(set->lines, g_strjoin("\n", line->section, line->key, line->value, start, NULL));
    return true;
}

static int compare_strings(const void *one, const void *other) {
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* The order of rules means nothing, and nor does a repeat. NULL if the text has an error. */
static char *digest_of_rules(const char *folder, const char *text, GError **error) {
    g_autofree char *path = trust_file(folder);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!rulefile_parse(path, text, collect_rule, &(RuleSet){.folder = folder, .lines = lines}, error))
        return NULL;

    guint count;
    g_autofree char **sorted = (char **)g_hash_table_get_keys_as_array(lines, &count);
    qsort((void *)sorted, count, sizeof *sorted, compare_strings);

    g_autofree char *all = g_strjoinv("\n", sorted);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

/* A linked worktree has a record of its own only from format 1. */
static GPtrArray *load_acceptances(const char *repository, const char *project) {
    GPtrArray *acceptances = acceptances_new();
    trust_record_read(repository, acceptances);
    if (!g_str_equal(repository, project))
        trust_record_read(project, acceptances);
    return acceptances;
}

static bool save_acceptances(const char *repository, const char *project, const GPtrArray *acceptances,
                             GError **error) {
    if (!trust_record_write(repository, acceptances, error))
        return false;

    return g_str_equal(repository, project) || trust_record_remove(project, error);
}

/* If `text` is the exact one that was accepted, this turns the acceptance into one of its rules. */
static bool upgrade_by_text(Acceptance *acceptance, const char *text) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    if (!g_str_equal(digest, acceptance->digest))
        return false;

    char *of_rules = digest_of_rules(acceptance->folder, text, NULL);
    if (!of_rules)
        return false;

    g_free(acceptance->digest);
    acceptance->digest = of_rules;
    acceptance->is_of_text = false;
    return true;
}

/* The accepted text may be the one at hand, or still lie in the working tree where it was accepted. */
static bool upgrade(Acceptance *acceptance, const char *text) {
    if (upgrade_by_text(acceptance, text))
        return true;

    g_autofree char *path = trust_file(acceptance->folder);
    g_autofree char *there = rulefile_read(path, NULL);
    return there && upgrade_by_text(acceptance, there);
}

/* Returns whether any was upgraded. */
static bool upgrade_all(GPtrArray *acceptances, const char *text) {
    bool has_changed = false;
    for (guint i = 0; i < acceptances->len; i++) {
        Acceptance *acceptance = acceptances->pdata[i];
        if (acceptance->is_of_text && upgrade(acceptance, text))
            has_changed = true;
    }
    return has_changed;
}

/* An upgrade that cannot be stored is made again the next time, and the old record holds until then. */
static void store_upgrade(const char *repository, const char *project, const char *text) {
    AUTO_FD int lock = trust_records_lock(NULL);
    if (lock < 0)
        return;

    g_autoptr(GPtrArray) acceptances = load_acceptances(repository, project);
    if (upgrade_all(acceptances, text))
        save_acceptances(repository, project, acceptances, NULL);
}

bool trust_holds(const char *project, const char *text) {
    g_autofree char *repository = project_repository(project);
    g_autoptr(GPtrArray) acceptances = load_acceptances(repository, project);
    if (acceptances->len == 0)
        return false;

    if (upgrade_all(acceptances, text))
        store_upgrade(repository, project, text);

    g_autofree char *digest = digest_of_rules(project, text, NULL);
    for (guint i = 0; i < acceptances->len; i++) {
        const Acceptance *acceptance = acceptances->pdata[i];
        if (!acceptance->is_of_text && g_strcmp0(acceptance->digest, digest) == 0)
            return true;
    }
    return false;
}

/* What was accepted in a working tree that is gone could otherwise never be replaced. */
static void drop_superseded(GPtrArray *acceptances, const char *project) {
    for (guint end = acceptances->len; end > 0; end--) {
        const Acceptance *acceptance = acceptances->pdata[end - 1];
        if (g_str_equal(acceptance->folder, project) || !path_is_directory(acceptance->folder))
            g_ptr_array_remove_index(acceptances, end - 1);
    }
}

bool trust_store(const char *project, const char *text, GError **error) {
    g_autofree char *digest = digest_of_rules(project, text, error);
    if (!digest)
        return false;

    AUTO_FD int lock = trust_records_lock(error);
    if (lock < 0)
        return false;

    g_autofree char *repository = project_repository(project);
    g_autoptr(GPtrArray) acceptances = load_acceptances(repository, project);
    drop_superseded(acceptances, project);
    acceptances_add(acceptances, project, digest, false);
    return save_acceptances(repository, project, acceptances, error);
}
