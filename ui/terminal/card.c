#include "ui/terminal/card.h"

#include "protocol/wording/words.h"

#include <string.h>

enum { BORDER_WIDTH = 2, NARROWEST = 10, USUAL_COLUMNS = 80, USUAL_ROWS = 24, MAX_DIFF_ROWS = 16 };

/* In characters. `pending` has all of it. */
enum { QUOTE_LENGTH = 200 };

#define PLAIN "\033[0m"
#define BOLD "\033[0;1m"
#define WARNING "\033[0;1;31m"
#define ADDED "\033[0;32m"
#define QUOTED "\033[0;3m"
#define BORDER "\033[0;33m┃" PLAIN " "

#define QUOTE_INDENT "    "

/* Stands between the entries of the last line, which is broken only there. */
#define ENTRY_GAP "  "

struct winsize card_screen_size(struct winsize reported) {
    if (reported.ws_col == 0)
        reported.ws_col = USUAL_COLUMNS;
    if (reported.ws_row == 0)
        reported.ws_row = USUAL_ROWS;
    return reported;
}

/* Where the first line of `text` ends: at the last `gap` that fits, unless that leaves the line mostly empty. */
static const char *find_line_end(const char *text, const char *gap, guint width) {
    const char *end = text;
    const char *last_gap = text;
    guint used = 0;

    while (*end) {
        used += g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
        if (used > width)
            break;
        if (g_str_has_prefix(end, gap))
            last_gap = end;
        end = g_utf8_next_char(end);
    }

    if (*end && last_gap - text > (end - text) / 3)
        return last_gap;
    return end;
}

static void add_wrapped(GPtrArray *lines, const char *style, const char *text, const char *gap, guint width) {
    while (*text) {
        const char *end = find_line_end(text, gap, width);
        g_ptr_array_add(lines, g_strdup_printf(BORDER "%s%.*s" PLAIN, style, (int)(end - text), text));
        text = end + strspn(end, " ");
    }
}

static void add_detail(GPtrArray *lines, const char *label, const char *value, guint width) {
    if (!value)
        return;

    g_autofree char *shown = words_target(value);
    g_autofree char *text = g_strconcat(label, shown, NULL);
    add_wrapped(lines, PLAIN, text, " ", width);
}

/* The run has chosen this text, so each further line is indented, and none can pass for one of askfirst's. */
static void add_quote(GPtrArray *lines, const char *label, const char *value, guint width) {
    if (!value)
        return;

    g_autofree char *shown = words_quoted(value, QUOTE_LENGTH);
    g_autofree char *text = g_strconcat(label, shown, NULL);
    const char *end = find_line_end(text, " ", width);
    g_ptr_array_add(lines, g_strdup_printf(BORDER QUOTED "%.*s" PLAIN, (int)(end - text), text));
    add_wrapped(lines, QUOTED QUOTE_INDENT, end + strspn(end, " "), " ", width - strlen(QUOTE_INDENT));
}

/* The most important comes first. */
static void add_request(GPtrArray *lines, const Request *request, guint width) {
    g_autofree char *summary = g_strconcat("askfirst: ", request->summary, NULL);
    add_wrapped(lines, BOLD, summary, " ", width);

    if (request->warning)
        add_wrapped(lines, WARNING, request->warning, " ", width);
    if (request->kind == KIND_URL)
        add_detail(lines, "", request->target, width);

    add_detail(lines, "Program: ", request->program, width);
    add_detail(lines, "Project: ", request->project, width);
}

/* The diff gets the rows that are left. A cut one says so, since the rest could hold anything. */
static void add_diff(GPtrArray *lines, const Request *request, guint width, int room) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) diff = words_lines(request->diff);
    for (char **line = diff; *line; line++)
        add_wrapped(rows, (*line)[0] == '+' ? ADDED : PLAIN, *line, " ", width);

    int left = MIN(room - (int)lines->len, MAX_DIFF_ROWS);
    guint shown = (int)rows->len <= left ? rows->len : (guint)MAX(left - 1, 0);
    for (guint i = 0; i < shown; i++)
        g_ptr_array_add(lines, g_strdup(rows->pdata[i]));
    if (shown == rows->len)
        return;

    g_autofree char *rest = g_strdup_printf("%u more lines; see askfirst pending", rows->len - shown);
    add_wrapped(lines, WARNING, rest, " ", width);
}

/* These come last, so that on a small screen they give way to all that askfirst has verified. */
static void add_quotes(GPtrArray *lines, const Request *request, guint width) {
    add_quote(lines, "Command: ", request->party == PARTY_AGENT ? WORDS_NO_COMMAND : request->command, width);
    add_quote(lines, "It says: ", request->reason, width);
}

static char *list_choices(const Request *request, guint waiting) {
    GString *text = g_string_new("");

    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        const Choice *choice = &choice_table[i];
        if (!choice->label || !choice_is_offered(choice, request))
            continue;
        if (text->len > 0)
            g_string_append(text, ENTRY_GAP);
        g_string_append_printf(text, "[%c] %s", choice->key, choice->label);
    }

    if (request_hears_note(request))
        g_string_append(text, ENTRY_GAP "[Ctrl-N] Deny with a note");
    if (waiting > 0)
        g_string_append_printf(text, ENTRY_GAP "(%u more)", waiting);
    return g_string_free(text, FALSE);
}

static char *describe_note(const char *note) {
    g_autofree char *valid = g_utf8_make_valid(note, -1);
    g_autofree char *shown = words_visible(valid);
    return g_strconcat("Note: ", shown, "_" ENTRY_GAP "[Enter] Deny" ENTRY_GAP "[Esc] Back", NULL);
}

static char *describe_keys(const Request *request, const Keys *keys, guint waiting) {
    switch (keys->state) {
    case KEYS_COUNTING_DOWN:
        return g_strdup_printf("%s in %d seconds." ENTRY_GAP "[Ctrl-Y] Now" ENTRY_GAP "[Any other key] Cancel",
                               keys->choice->question, (int)(KEYS_COUNTDOWN / G_TIME_SPAN_SECOND));
    case KEYS_CONFIRMING:
        return g_strconcat(keys->choice->question, "?" ENTRY_GAP "[Ctrl-Y] Confirm" ENTRY_GAP "[Any other key] Cancel",
                           NULL);
    case KEYS_WRITING:
        return describe_note(keys->note);
    case KEYS_CONFIRMED:
        return g_strconcat(keys->choice->question, "…", NULL);
    default:
        return list_choices(request, waiting);
    }
}

GStrv card_lines(const Request *request, const Keys *keys, guint waiting, struct winsize screen) {
    /* The last column stays empty, since terminals differ in when they wrap a full line. */
    guint width = MAX(screen.ws_col, NARROWEST) - BORDER_WIDTH - 1;

    GPtrArray *key_lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *keys_text = describe_keys(request, keys, waiting);
    add_wrapped(key_lines, BOLD, keys_text, ENTRY_GAP, width);

    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    add_request(lines, request, width);

    int room = MAX(screen.ws_row - 1 - (int)key_lines->len, 1);
    if (request->diff)
        add_diff(lines, request, width, room);
    add_quotes(lines, request, width);
    if ((int)lines->len > room)
        g_ptr_array_set_size(lines, room);

    g_ptr_array_extend_and_steal(lines, key_lines);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}
