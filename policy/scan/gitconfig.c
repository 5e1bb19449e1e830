#include "policy/scan/gitconfig.h"

#include "base/path.h"
#include "policy/rules/guard.h"

#include <string.h>

#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-"
#define BLANK " \t"

static void setting_clear(gpointer data) {
    GitSetting *setting = data;
    g_free(setting->key);
    g_free(setting->value);
}

static bool is_end(const char *rest) {
    return strchr("#;", rest[strspn(rest, BLANK)]) != NULL;
}

/* [section] or [section "subsection"] */
static char *parse_header(const char *line) {
    size_t length = strspn(line + 1, WORD);
    g_autofree char *section = g_ascii_strdown(line + 1, (gssize)length);
    const char *rest = line + 1 + length;
    if (rest[0] == ']')
        return is_end(rest + 1) ? g_steal_pointer(&section) : NULL;
    if (!g_str_has_prefix(rest, " \""))
        return NULL;
    length = strcspn(rest += 2, "\"\\");
    if (!g_str_has_prefix(rest + length, "\"]") || !is_end(rest + length + 2))
        return NULL;
    return g_strdup_printf("%s.%.*s", section, (int)length, rest);
}

static char *parse_value(const char *text) {
    g_autoptr(GString) value = g_string_new("");
    bool quoted = false;
    for (; *text && (quoted || !is_end(text)); text++) {
        if (*text == '\\' && !text[1])
            return NULL;   /* It goes on in the next line. */
        if (*text == '\\') /* Escapes stay as they are written, which is enough to compare them. */
            g_string_append_len(value, text++, 2);
        else if (*text == '"')
            quoted = !quoted;
        else
            g_string_append_c(value, *text);
    }
    return quoted ? NULL : g_strdup(value->str);
}

static bool parse_setting(const char *section, const char *line, GArray *settings) {
    size_t length = strspn(line, WORD);
    const char *rest = line + length + strspn(line + length, BLANK);
    char *value = *rest == '=' ? parse_value(rest + 1 + strspn(rest + 1, BLANK)) : *rest ? NULL : g_strdup("true");
    if (!section || !length || !value) {
        g_free(value);
        return false;
    }
    g_autofree char *name = g_ascii_strdown(line, (gssize)length);
    g_array_append_val(settings, ((GitSetting){g_strconcat(section, ".", name, NULL), value}));
    return true;
}

GArray *gitconfig_parse(const char *text, size_t size, bool *is_plain) {
    GArray *settings = g_array_new(FALSE, FALSE, sizeof(GitSetting));
    g_array_set_clear_func(settings, setting_clear);
    g_autoptr(GString) copy = g_string_new_len(text, (gssize)size);
    g_string_replace(copy, "\r\n", "\n", 0);
    *is_plain = strlen(copy->str) == copy->len && !strchr(copy->str, '\r');

    g_autofree char *section = NULL;
    for (char *rest = copy->str, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, BLANK);
        if (line[0] == '[') {
            g_free(section);
            section = parse_header(line);
        }
        if (line[0] == '[' ? !section : !is_end(line) && !parse_setting(section, line, settings))
            *is_plain = false;
    }
    return settings;
}

/* A checkout writes wherever this points, so it may only name a submodule's own folder. */
static bool is_submodule_worktree(const char *directory, const char *value) {
    const char *git = strstr(directory, "/.git/");
    if (!git || !strstr(git, "/modules/") || value[0] == '/')
        return false;
    g_autofree char *top = g_strndup(directory, git - directory);
    g_autofree char *spelled = g_build_filename(directory, value, NULL);
    g_autofree char *worktree = path_canonical(spelled, NULL);
    bool is_linked = strstr(git, "/worktrees/") != NULL;
    g_autofree char *pointer = g_strconcat(worktree, "/.git", NULL);
    return g_str_equal(strrchr(worktree, '/'), strrchr(directory, '/')) && !strstr(worktree, "/.git/") &&
           (path_below(worktree, top) || (is_linked && g_file_test(pointer, G_FILE_TEST_IS_REGULAR)));
}

static bool is_inert(const Guards *guards, const char *directory, const GitSetting *setting) {
    if (g_str_equal(setting->key, "core.worktree"))
        return is_submodule_worktree(directory, setting->value);
    /* "helper::address" starts a program, and a leading dash can become an option of ssh. */
    const char *helper = strstr(setting->value, "::");
    bool starts_program = helper && !memchr(setting->value, '[', helper - setting->value);
    g_autofree char *key = g_ascii_strdown(setting->key, -1);
    return guards_is_inert_key(guards, key) && !starts_program &&
           (setting->value[0] != '-' || g_str_has_suffix(key, ".tagopt"));
}

/* The other settings as text, or NULL if the file cannot be trusted to mean what it seems to. */
static char *live_settings(const Guards *guards, const char *directory, GBytes *file) {
    bool is_plain;
    g_autoptr(GArray) settings = gitconfig_parse(g_bytes_get_data(file, NULL) ?: "", g_bytes_get_size(file), &is_plain);
    GString *live = g_string_new("");
    for (guint i = 0; i < settings->len; i++) {
        const GitSetting *setting = &g_array_index(settings, GitSetting, i);
        if (!is_inert(guards, directory, setting))
            g_string_append_printf(live, "%s\n%s\n", setting->key, setting->value);
    }
    return g_string_free(live, !is_plain);
}

bool gitconfig_change_is_inert(const Guards *guards, const char *directory, GBytes *before, GBytes *after) {
    g_autofree char *earlier = live_settings(guards, directory, before);
    g_autofree char *later = live_settings(guards, directory, after);
    return earlier && later && g_str_equal(earlier, later);
}
