#include "ui/terminal/card.h"

#include "protocol/wording/choices.h"
#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"

#include <string.h>

enum { BORDER_WIDTH = 2, NARROWEST = 10, USUAL_COLUMNS = 80, USUAL_ROWS = 24, MAX_DIFF_ROWS = 16 };

/* In characters. `pending` has all of it. */
enum { QUOTE_LENGTH = 200, STEP_LENGTH = 40 };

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

/* What nobody should answer without. */
static void add_question(GPtrArray *lines, const Request *request, const char *target, guint width) {
    g_autofree char *summary = prompt_summary(request, target);
    g_autofree char *heading = g_strconcat("askfirst: ", summary, NULL);
    add_wrapped(lines, BOLD, heading, " ", width);

    if (request->warning)
        add_wrapped(lines, WARNING, request->warning, " ", width);
}

static char *describe_reach(const Request *request, const char *target) {
    const char *reach = prompt_reach(request, target);
    return reach ? g_strconcat("Allow lets it ", reach, ".", NULL) : NULL;
}

static void add_extent(GPtrArray *lines, const Request *request, const char *target, guint width) {
    if (request->kind == KIND_URL)
        add_detail(lines, "", request->target, width);

    /* This comes before the names that the run has chosen, which could push it off the screen. */
    g_autofree char *reach = describe_reach(request, target);
    if (reach)
        add_wrapped(lines, PLAIN, reach, " ", width);

    add_detail(lines, "First: ", prompt_file(request, target), width);
    add_detail(lines, "To: ", request->destination, width);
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

/* On a small screen these give way to what is asked for, and to its warning. */
static void add_quotes(GPtrArray *lines, const Request *request, guint width) {
    add_quote(lines, "Command: ", prompt_command(request), width);
    add_quote(lines, "It says: ", request->reason, width);
}

static void add_entry(GString *text, const char *entry) {
    if (text->len > 0)
        g_string_append(text, ENTRY_GAP);
    g_string_append(text, entry);
}

/* The quick answer and Deny stand out. All the other answers come after them. */
static bool is_prominent(const Choice *choice) {
    return choice->key == 'y' || choice->verdict == VERDICT_DENY;
}

static void add_choices(GString *text, const Request *request, bool prominent) {
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        const Choice *choice = &choice_table[i];
        if (!choice->label || !choice_is_offered(choice, request) || is_prominent(choice) != prominent)
            continue;

        g_autofree char *entry = g_strdup_printf("[%c] %s", choice->key, choice->label);
        add_entry(text, entry);
    }
}

static char *list_prominent_keys(const Request *request, guint waiting) {
    GString *text = g_string_new("");
    add_choices(text, request, true);
    if (waiting > 0)
        g_string_append_printf(text, ENTRY_GAP "(%u more)", waiting);
    return g_string_free(text, FALSE);
}

static char *list_other_keys(const Request *request, guint steps) {
    GString *text = g_string_new("");
    if (choice_can_step(request)) {
        g_autofree char *next = choices_step(request, steps + 1);
        g_autofree char *shown = words_brief(next, STEP_LENGTH);
        g_string_append_printf(text, "[Tab] Apply to %s", shown);
    }

    add_choices(text, request, false);
    if (request_hears_note(request))
        add_entry(text, "[Ctrl-N] Deny with a note");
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
        return list_prominent_keys(request, waiting);
    }
}

/* A card is first drawn before the keys know of its request, when their steps are still the last prompt's. */
static guint steps_of(const Keys *keys) {
    return keys->request ? keys->steps : 0;
}

static GPtrArray *lines_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

static bool fits_on_line(const char *text, guint width) {
    return *find_line_end(text, " ", width) == '\0';
}

/* Cuts the text in the middle, which leaves the verb and the file's name. */
static void add_squeezed(GPtrArray *lines, const char *style, const char *text, guint width) {
    g_autofree char *cut = g_strdup(text);
    for (int most = (int)width - 1; !fits_on_line(cut, width); most--) {
        g_free(cut);
        cut = words_quoted(text, most);
    }
    add_wrapped(lines, style, cut, " ", width);
}

static void add_first_line(GPtrArray *lines, const char *style, const char *text, const char *gap, guint width) {
    if (fits_on_line(text, width)) {
        add_wrapped(lines, style, text, gap, width);
        return;
    }

    const char *end = find_line_end(text, gap, width - 1);
    g_ptr_array_add(lines, g_strdup_printf(BORDER "%s%.*s…" PLAIN, style, (int)(end - text), text));
}

/* For a screen of a few rows: a line each for the question, the warning and the keys, which are the first to go. */
static GPtrArray *small_card(const Request *request, const char *target, const char *keys_text, guint width, int rows) {
    GPtrArray *lines = lines_new();
    g_autofree char *summary = prompt_summary(request, target);
    add_squeezed(lines, BOLD, summary, width);

    if (request->warning)
        add_first_line(lines, WARNING, request->warning, " ", width);
    if (request->diff && (int)lines->len + 1 < rows)
        add_first_line(lines, WARNING, "For the change, see askfirst pending", " ", width);

    g_autofree char *reach = prompt_understates(request) ? describe_reach(request, target) : NULL;
    if (reach && (int)lines->len + 1 < rows)
        add_first_line(lines, PLAIN, reach, " ", width);

    add_first_line(lines, BOLD, keys_text, ENTRY_GAP, width);

    if ((int)lines->len > rows)
        g_ptr_array_set_size(lines, rows);
    return lines;
}

/* NULL if the question, the warning and the prominent keys do not fit. */
static GPtrArray *full_card(const Request *request, const Keys *keys, const char *target, const char *keys_text,
                            guint width, int rows) {
    g_autoptr(GPtrArray) lines = lines_new();
    add_question(lines, request, target, width);

    g_autoptr(GPtrArray) key_lines = lines_new();
    add_wrapped(key_lines, BOLD, keys_text, ENTRY_GAP, width);

    /* A diff needs at least the row that says that it is cut, and a mild deed the row that says what is allowed. */
    bool needs_row = request->diff || prompt_understates(request);
    int needed = (int)lines->len + (needs_row ? 1 : 0);
    if (needed + (int)key_lines->len > rows)
        return NULL;

    if (keys->state == KEYS_CHOOSING || keys->state == KEYS_NO_PROMPT) {
        g_autofree char *other_keys = list_other_keys(request, steps_of(keys));
        add_wrapped(key_lines, PLAIN, other_keys, ENTRY_GAP, width);
        g_ptr_array_set_size(key_lines, MIN((int)key_lines->len, rows - needed));
    }

    int room = rows - (int)key_lines->len;
    if (request->diff)
        add_diff(lines, request, width, room);
    add_extent(lines, request, target, width);
    add_quotes(lines, request, width);
    add_detail(lines, "Program: ", request->program, width);
    add_detail(lines, "Project: ", request->project, width);
    if ((int)lines->len > room)
        g_ptr_array_set_size(lines, room);

    g_ptr_array_extend_and_steal(lines, g_steal_pointer(&key_lines));
    return g_steal_pointer(&lines);
}

GStrv card_lines(const Request *request, const Keys *keys, guint waiting, struct winsize screen) {
    /* The last column stays empty, since terminals differ in when they wrap a full line. */
    guint width = MAX(screen.ws_col, NARROWEST) - BORDER_WIDTH - 1;
    int rows = MAX(screen.ws_row - 1, 1);

    /* A port is asked for as a whole, and the keys say which of them keep it to this computer. */
    g_autofree char *target =
        request_local_target(request) ? g_strdup(request->target) : choices_step(request, steps_of(keys));
    g_autofree char *keys_text = describe_keys(request, keys, waiting);

    GPtrArray *lines = full_card(request, keys, target, keys_text, width, rows);
    if (!lines)
        lines = small_card(request, target, keys_text, width, rows);

    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}
