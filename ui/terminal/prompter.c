#include "ui/terminal/prompter.h"

#include "protocol/wording/words.h"
#include "ui/terminal/card.h"

enum { AFTER_SIGNAL_KEY_MS = 700, USUAL_COLUMNS = 80, USUAL_ROWS = 24 };

/* Ends any sequence that the run left open, and whatever would hide or disguise the text. */
#define RESET "\030\033\\\033[0m\017\033(B\033[?2026l"
/* Keys come as plain bytes, whatever keyboard protocol the run has asked for. */
#define PLAIN_KEYS "\033[>0u"
#define EARLIER_KEYS "\033[<u"

typedef struct {
    Relay *relay;
    DaemonLink *link;
    GVariant *requests; /* aa{sv}, as the daemon last told */
    GVariant *shown;    /* or NULL */
    char *announced;    /* the last request that was named while the job was in the background */
    ScreenUse use;
    guint height;
    CardKeys keys;
    bool is_visible;
    guint pause;
} Prompter;

static void draw(Prompter *prompter) {
    struct winsize size = relay_size(prompter->relay);
    guint rows = size.ws_row ?: USUAL_ROWS;
    g_auto(GStrv) lines = card_lines(prompter->shown, g_variant_n_children(prompter->requests) - 1,
                                     size.ws_col ?: USUAL_COLUMNS, rows - 1);
    guint height = g_strv_length(lines);
    g_autoptr(GString) text = g_string_new(RESET);
    if (prompter->use == SCREEN_LINES && prompter->height)
        g_string_append_printf(text, "\033[%uA", prompter->height);
    else if (prompter->use != SCREEN_LINES)
        g_string_append_printf(text, "\033[%u;1H", rows - MIN(MAX(height, prompter->height), rows - 1));
    g_string_append(text, "\r\033[J");
    for (guint i = 0; i < height; i++) {
        if (prompter->use == SCREEN_LINES)
            g_string_append_printf(text, "%s\r\n", lines[i]);
        else
            g_string_append_printf(text, "\033[%u;1H%s", rows - MIN(height - i - 1, rows - 1), lines[i]);
    }
    prompter->height = height;
    relay_print(prompter->relay, text->str);
}

/* The alternate screen gives back exactly what it covered. A program that is on it already has to draw itself again. */
static void open_prompt(Prompter *prompter, GVariant *request) {
    prompter->shown = g_variant_ref(request);
    prompter->height = 0;
    relay_borrow(prompter->relay, true);
    prompter->use = relay_screen_use(prompter->relay);
    relay_print(prompter->relay, prompter->use == SCREEN_LINES   ? RESET
                                 : prompter->use == SCREEN_DRAWN ? "\030\033[?1049h\033[0m\033[2J" PLAIN_KEYS
                                                                 : "\030\0337" PLAIN_KEYS);
    prompter->is_visible = false;
    draw(prompter);
}

static void close_prompt(Prompter *prompter, const char *outcome) {
    if (!prompter->shown)
        return;
    g_autoptr(GVariant) request = g_steal_pointer(&prompter->shown);
    g_autoptr(GString) text = g_string_new("");
    if (prompter->use == SCREEN_LINES) {
        g_string_printf(text, "\033[%uA\r\033[J", prompter->height);
        if (outcome)
            g_string_append_printf(text, "\033[2maskfirst: %s: %s\033[0m\r\n", field_get(request, "summary"), outcome);
    } else if (prompter->use == SCREEN_DRAWN) {
        g_string_assign(text, EARLIER_KEYS "\033[?1049l");
    } else {
        g_string_printf(text, EARLIER_KEYS "\033[%u;1H\033[J\0338",
                        MAX(relay_size(prompter->relay).ws_row, prompter->height + 1) - prompter->height);
        relay_redraw(prompter->relay);
    }
    relay_print(prompter->relay, text->str);
    relay_borrow(prompter->relay, false);
}

static bool is_same(GVariant *one, GVariant *other) {
    return one && other && g_str_equal(field_get(one, "id"), field_get(other, "id"));
}

static void announce(Prompter *prompter, GVariant *request) {
    const char *id = field_get(request, "id");
    if (g_strcmp0(prompter->announced, id) != 0)
        words_say("%s; bring the job to the foreground, or type: askfirst allow %s", field_get(request, "summary"), id);
    g_free(prompter->announced);
    prompter->announced = g_strdup(id);
}

static void refresh(void *data) {
    Prompter *prompter = data;
    g_autoptr(GVariant) first =
        g_variant_n_children(prompter->requests) ? g_variant_get_child_value(prompter->requests, 0) : NULL;
    bool can_show = first && !prompter->pause && relay_is_available(prompter->relay);
    if (!can_show || !is_same(first, prompter->shown))
        close_prompt(prompter, NULL);
    if (can_show && prompter->shown)
        draw(prompter);
    else if (can_show)
        open_prompt(prompter, first);
    else if (first && !prompter->pause && tcgetpgrp(relay_ends(prompter->relay)->user) != getpgrp())
        announce(prompter, first);
}

static void on_requests(GVariant *requests, void *data) {
    Prompter *prompter = data;
    g_variant_unref(prompter->requests);
    prompter->requests = g_variant_ref(requests);
    refresh(prompter);
}

static void on_shown(void *data) {
    Prompter *prompter = data;
    if (!prompter->is_visible)
        card_keys_reset(&prompter->keys);
    prompter->is_visible = prompter->height > 0;
}

static void end_pause(gpointer data) {
    ((Prompter *)data)->pause = 0;
    refresh(data);
}

static void on_keys(const char *bytes, size_t size, void *data) {
    Prompter *prompter = data;
    for (size_t i = 0; i < size; i++) {
        if (relay_pass_signal_key(prompter->relay, bytes[i])) { /* If the call survives that, its prompt comes back. */
            close_prompt(prompter, NULL);
            prompter->pause = g_timeout_add_once(AFTER_SIGNAL_KEY_MS, end_pause, prompter);
            return;
        }
    }
    const CardAnswer *answer =
        prompter->is_visible ? card_keys_feed(&prompter->keys, prompter->shown, bytes, size) : NULL;
    if (!answer)
        return;
    g_autoptr(GError) error = NULL;
    bool stored = daemon_link_answer(prompter->link, card_answer_arguments(prompter->shown, answer), &error);
    close_prompt(prompter, stored ? answer->outcome : NULL);
    if (!stored)
        words_say("%s", error->message);
}

void prompter_start(Relay *relay, DaemonLink *link) {
    Prompter *prompter = g_new0(Prompter, 1);
    prompter->relay = relay;
    prompter->link = link;
    prompter->requests = g_variant_ref_sink(g_variant_new("aa{sv}", NULL));
    relay_set_guest(relay, &(RelayGuest){on_keys, on_shown, refresh, prompter});
    daemon_link_watch_requests(link, on_requests, prompter);
}
