#include "policy/config/trust_record.h"

#include "base/disk.h"
#include "base/places.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

/* Two lines follow: the digest of the text, and the folder. */
#define FORMAT_1 "askfirst trust 1\n"

/* A line for each acceptance follows: one of the two words below, the digest, and the folder escaped as in a URI. */
#define FORMAT_2 "askfirst trust 2\n"
#define OF_RULES "rules"
#define OF_TEXT "text"

static void acceptance_free(gpointer data) {
    Acceptance *acceptance = data;
    g_free(acceptance->folder);
    g_free(acceptance->digest);
    g_free(acceptance);
}

GPtrArray *acceptances_new(void) {
    return g_ptr_array_new_with_free_func(acceptance_free);
}

void acceptances_add(GPtrArray *acceptances, const char *folder, const char *digest, bool is_of_text) {
    Acceptance *acceptance = g_new(Acceptance, 1);
    *acceptance = (Acceptance){.folder = g_strdup(folder), .digest = g_strdup(digest), .is_of_text = is_of_text};
    g_ptr_array_add(acceptances, acceptance);
}

static void parse_format_1(const char *body, GPtrArray *acceptances) {
    g_auto(GStrv) fields = g_strsplit(body, "\n", 2);
    if (g_strv_length(fields) != 2 || fields[1][0] != '/' || !g_str_has_suffix(fields[1], "\n"))
        return;

    g_autofree char *folder = g_strndup(fields[1], strlen(fields[1]) - 1);
    acceptances_add(acceptances, folder, fields[0], true);
}

static void parse_acceptance(const char *line, GPtrArray *acceptances) {
    g_auto(GStrv) fields = g_strsplit(line, " ", 3);
    if (g_strv_length(fields) != 3 || fields[2][0] != '/')
        return;

    bool is_of_text = g_str_equal(fields[0], OF_TEXT);
    if (!is_of_text && !g_str_equal(fields[0], OF_RULES))
        return;

    g_autofree char *folder = g_uri_unescape_string(fields[2], NULL);
    if (folder)
        acceptances_add(acceptances, folder, fields[1], is_of_text);
}

void trust_record_parse(const char *text, GPtrArray *acceptances) {
    if (g_str_has_prefix(text, FORMAT_1))
        parse_format_1(text + strlen(FORMAT_1), acceptances);
    if (!g_str_has_prefix(text, FORMAT_2))
        return;

    g_auto(GStrv) lines = g_strsplit(text + strlen(FORMAT_2), "\n", -1);
    for (char **line = lines; *line; line++)
        parse_acceptance(*line, acceptances);
}

static char *records_folder(void) {
    g_autofree char *state = places_state_dir();
    return g_build_filename(state, "trusted", NULL);
}

static char *record_path(const char *owner) {
    g_autofree char *folder = records_folder();
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, owner, -1);
    return g_build_filename(folder, name, NULL);
}

void trust_record_read(const char *owner, GPtrArray *acceptances) {
    g_autofree char *path = record_path(owner);
    g_autofree char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL))
        trust_record_parse(text, acceptances);
}

bool trust_record_write(const char *owner, const GPtrArray *acceptances, GError **error) {
    g_autoptr(GString) text = g_string_new(FORMAT_2);
    for (guint i = 0; i < acceptances->len; i++) {
        const Acceptance *acceptance = acceptances->pdata[i];
        const char *word = acceptance->is_of_text ? OF_TEXT : OF_RULES;
        g_autofree char *folder = g_uri_escape_string(acceptance->folder, "/", FALSE);
        g_string_append_printf(text, "%s %s %s\n", word, acceptance->digest, folder);
    }

    g_autofree char *path = record_path(owner);
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(path, text->str, -1, flags, 0600, error);
}

bool trust_record_remove(const char *owner, GError **error) {
    g_autofree char *path = record_path(owner);
    if (unlink(path) < 0 && errno != ENOENT)
        return fail_errno(error, "cannot remove %s", path);
    return true;
}

int trust_records_lock(GError **error) {
    g_autofree char *folder = records_folder();
    if (g_mkdir_with_parents(folder, 0700) < 0) {
        (void)fail_errno(error, "cannot create %s", folder);
        return -1;
    }

    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_EX) < 0) {
        (void)fail_errno(error, "cannot lock %s", path);
        return -1;
    }
    return fd_steal(&fd);
}
