#include "protocol/wording/words.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/danger.h"
#include "protocol/wording/known.h"

#include <stdio.h>
#include <string.h>
#include <termios.h>

enum {
    MAX_MARKS = 4, /* on one letter; a taller stack would be drawn over other lines */
    TARGET_LENGTH = 120,
    TITLE_LENGTH = 56, /* about what a GNOME notification shows of its summary */
};

static bool is_hidden(gunichar character) {
    static const gunichar blank_letters[] = {0x115f, 0x1160, 0x2800, 0x3164, 0xffa0};
    for (size_t i = 0; i < G_N_ELEMENTS(blank_letters); i++)
        if (character == blank_letters[i])
            return true;
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR || (type == G_UNICODE_SPACE_SEPARATOR && character != ' ');
}

char *words_visible(const char *text) {
    GString *shown = g_string_new("");
    for (int marks = 0; *text;) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(character) || (character < 0x80 && is_hidden(character))) {
            g_string_append_printf(shown, "\\x%02x", (guchar)*text++);
            continue;
        }
        marks = g_unichar_ismark(character) ? marks + 1 : 0;
        if (is_hidden(character) || marks > MAX_MARKS)
            g_string_append_printf(shown, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        else
            g_string_append_unichar(shown, character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(shown, FALSE);
}

char *words_whole(const char *target) {
    const char *home = places_home();
    g_autofree char *brief =
        home[1] && path_within(target, home) ? g_strconcat("~", target + strlen(home), NULL) : g_strdup(target);
    g_autofree char *visible = words_visible(brief);
    GString *shown = g_string_new("");
    for (const char *at = visible; *at; at++) {
        /* Blanks could pass for the end of a path. */
        if (*at == ' ' && (at[1] == ' ' || !at[1] || (at > visible && at[-1] == ' ')))
            g_string_append(shown, "␣");
        else
            g_string_append_c(shown, *at);
    }
    return g_string_free(shown, FALSE);
}

char *words_brief(const char *target, int most) {
    g_autofree char *shown = words_whole(target);
    glong length = g_utf8_strlen(shown, -1);
    if (length <= most)
        return g_steal_pointer(&shown);
    g_autofree char *head = g_utf8_substring(shown, 0, most / 2);
    return g_strconcat(head, "…", g_utf8_offset_to_pointer(shown, length - most / 2), NULL);
}

char *words_target(const char *target) {
    return words_brief(target, TARGET_LENGTH);
}

char *words_shell(const char *text) {
    if (text[0] && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-@:,=")])
        return g_strdup(text);
    g_autofree char *shown = words_visible(text);
    if (g_str_equal(shown, text))
        return g_shell_quote(text);

    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "'", "\\'", 0);
    g_autofree char *inner = words_visible(escaped->str);
    return g_strconcat("$'", inner, "'", NULL);
}

Kind words_kind(const char *name) {
    Kind kind;
    return kind_parse(name, &kind, NULL) ? kind : KIND_URL;
}

/* "fuse" for "char:10:229" */
static char *device_name(const char *target) {
    g_autofree char *path = g_strconcat("/sys/dev/", target, NULL);
    *strchrnul(path, ':') = strchr(target, ':') ? '/' : '\0';
    g_autofree char *link = g_file_read_link(path, NULL);
    return words_target(link ? strrchr(link, '/') + 1 : target);
}

char *words_subject(Kind kind, const char *target) {
    char *host = NULL;
    if (kind == KIND_URL)
        g_uri_split_network(target, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL, &host, NULL, NULL);
    return host ?: g_strdup(target);
}

static char *other_action(Kind kind, const char *target) {
    const Known *known = known_find(kind, target);
    g_autofree char *shown = kind == KIND_DEVICE ? device_name(target) : words_target(target);
    if (known && known->action)
        return strpbrk(target, "/:@") ? g_strdup_printf("%s (%s)", known->action, shown) : g_strdup(known->action);
    if (kind == KIND_LISTEN)
        return g_strconcat("accept connections from the network on ", *target == '*' ? "any port" : "port ",
                           *target == '*' ? NULL : shown, NULL);
    if (kind == KIND_URL) {
        g_autofree char *host = words_subject(kind, target);
        g_autofree char *place = words_target(host);
        return g_strdup_printf("open a page of %s in your browser", place);
    }
    if (kind == KIND_NET)
        return g_strconcat("connect to ", g_str_equal(target, "*") ? "any host" : shown, NULL);
    return g_strconcat(kind == KIND_SOCKET ? "connect to the socket " : "use the device ", shown, NULL);
}

char *words_action(Kind kind, const char *target) {
    if (!kind_is_file(kind))
        return other_action(kind, target);
    g_autofree char *shown = words_target(target);
    bool folder = path_is_directory(target);
    if (kind == KIND_EXEC)
        return g_strconcat(folder ? "run programs in the folder " : "run the program ", shown, NULL);
    if (kind == KIND_WRITE && access(target, F_OK) < 0)
        return g_strconcat("create ", shown, NULL);
    return g_strconcat(kind == KIND_READ ? "read" : "change", folder ? " the folder " : " the file ", shown, NULL);
}

char *words_summary(const char *agent, Kind kind, const char *target) {
    g_autofree char *action = words_action(kind, target);
    return g_strconcat(agent, " wants to ", action, NULL);
}

/* The action without its target. */
static const char *bare_action(Kind kind, const char *target) {
    static const char *const actions[][2] = {
        [KIND_READ] = {"read a file", "read a folder"},
        [KIND_WRITE] = {"change a file", "change a folder"},
        [KIND_EXEC] = {"run a program", "run programs in a folder"},
        [KIND_NET] = {"connect to a host"},
        [KIND_LISTEN] = {"accept connections on a port"},
        [KIND_SOCKET] = {"connect to a socket"},
        [KIND_DEVICE] = {"use a device"},
        [KIND_URL] = {"open a page in your browser"},
    };
    const Known *known = known_find(kind, target);
    if (known && known->action)
        return known->action;
    if (kind == KIND_WRITE && access(target, F_OK) < 0)
        return "create a file or folder";
    return actions[kind][kind_is_file(kind) && path_is_directory(target)];
}

char *words_title(const char *agent, Kind kind, const char *target, bool *is_complete) {
    g_autofree char *summary = words_summary(agent, kind, target);
    /* A port or a device is never long, and means little on a line of its own. */
    *is_complete = g_utf8_strlen(summary, -1) <= TITLE_LENGTH || kind == KIND_LISTEN || kind == KIND_DEVICE;
    return *is_complete ? g_steal_pointer(&summary) : g_strconcat(agent, " wants to ", bare_action(kind, target), NULL);
}

const char *words_extent(Kind kind, const char *target) {
    if (kind == KIND_NET)
        return *target == '*' ? "Whole domain" : strchr(target, ':') ? "One port" : "Any port";
    return !kind_is_file(kind) ? "" : path_is_directory(target) ? "Folder" : "File";
}

const char *words_warning(const Policy *policy, Kind kind, const char *target, const Rule *ask) {
    if (!kind_is_file(kind)) {
        const Known *known = known_find(kind, target);
        return known ? known->warning : NULL;
    }

    static const char *const warnings[] = {
        [DANGER_NONE] = NULL,
        [DANGER_SECRET] = "This may hold passwords or keys.",
        [DANGER_FULL_CONTROL] =
            "This amounts to full control of your account: what is written there will run unconfined.",
    };
    return warnings[danger_of_file(policy, kind, target, ask)];
}

char *words_grant_command(const char *agent, const char *project, Kind kind, const char *target) {
    g_autofree char *target_word = words_shell(target);
    g_autofree char *project_word = project ? words_shell(project) : NULL;
    return g_strconcat("askfirst grant ", agent, " ", kind_name(kind), " ", target_word, project ? " --project " : NULL,
                       project_word, NULL);
}

void words_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = words_visible(message);
    struct termios modes;
    bool is_raw = tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST);
    fprintf(stderr, "askfirst: %s%s", shown, is_raw ? "\r\n" : "\n");
}
