#include "ui/terminal/prompter.h"

#include "broker/tty/mark.h"
#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"
#include "ui/terminal/card.h"
#include "ui/terminal/keyboard.h"
#include "ui/terminal/overlay.h"

/* After Ctrl-C and its like, the call has this long to go away before its prompt comes back. */
enum { AFTER_SIGNAL_KEY_MS = 700 };

typedef enum {
    PROMPT_CLOSED,
    PROMPT_OPENING, /* its text has not yet reached the terminal */
    PROMPT_ASKING,
    PROMPT_ANSWERED, /* it stays until the daemon has replied, so that its line can come before the run's output */
} PromptState;

typedef struct {
    Relay *relay;
    DaemonLink *link;
    GPtrArray *requests; /* that wait, as the daemon last told */

    PromptState state;
    Request *shown; /* NULL while the prompt is closed */
    char *outcome;  /* the line to leave when it closes, or NULL */
    Overlay overlay;
    Keyboard keyboard;

    bool awaits_reply; /* to an answer */
    guint pause;       /* the timer that runs after a signal key */
    char *announced;   /* the ID of the last request that was named while the job was in the background */
} Prompter;

static struct winsize screen_size(const Prompter *prompter) {
    return card_screen_size(relay_size(prompter->relay));
}

static void draw_prompt(Prompter *prompter) {
    struct winsize screen = screen_size(prompter);
    guint waiting = prompter->requests->len - 1;
    g_auto(GStrv) lines = card_lines(prompter->shown, &prompter->keyboard.keys, waiting, screen);

    overlay_draw(&prompter->overlay, lines, screen.ws_row);
}

static void open_prompt(Prompter *prompter, const Request *request) {
    overlay_open(&prompter->overlay, prompter->relay);

    g_autofree char *mark = mark_text(request->agent);
    relay_print(prompter->relay, mark);

    prompter->shown = request_copy(request);
    prompter->state = PROMPT_OPENING;
    draw_prompt(prompter);
}

static void close_prompt(Prompter *prompter) {
    if (prompter->state == PROMPT_CLOSED)
        return;

    prompter->state = PROMPT_CLOSED;
    keyboard_hide(&prompter->keyboard);
    g_clear_pointer(&prompter->shown, request_free);

    g_autofree char *outcome = g_steal_pointer(&prompter->outcome);
    if (outcome)
        relay_leave_line(prompter->relay, outcome);

    relay_print(prompter->relay, mark_undo_text());
    overlay_close(&prompter->overlay, screen_size(prompter).ws_row);
}

/* A job in the background cannot take the keyboard, so it only says that a request waits. */
static void announce(Prompter *prompter, const Request *request) {
    if (tcgetpgrp(relay_ends(prompter->relay)->user) == getpgrp())
        return;
    if (g_strcmp0(prompter->announced, request->id) == 0)
        return;

    g_autofree char *command = prompt_allow_command(request, STAGE_WAITING);
    words_say("%s; bring the job to the foreground, or type: %s", request->summary, command);
    g_free(prompter->announced);
    prompter->announced = g_strdup(request->id);
}

/* Brings the screen in line with the requests that wait and with the state of the terminal. */
static void refresh(void *data) {
    Prompter *prompter = data;
    bool is_available = relay_is_available(prompter->relay);

    if (!is_available)
        close_prompt(prompter);
    if (prompter->awaits_reply || prompter->pause)
        return;

    if (prompter->requests->len == 0) {
        close_prompt(prompter);
        return;
    }

    const Request *first = prompter->requests->pdata[0];
    if (!is_available) {
        announce(prompter, first);
        return;
    }
    if (prompter->shown && g_str_equal(prompter->shown->id, first->id)) {
        draw_prompt(prompter);
        return;
    }

    close_prompt(prompter);
    open_prompt(prompter, first);
}

static void on_requests(GPtrArray *requests, void *data) {
    Prompter *prompter = data;
    g_ptr_array_unref(prompter->requests);
    prompter->requests = g_ptr_array_ref(requests);

    refresh(prompter);
}

static void on_timed_out(const Request *request, void *data) {
    const Prompter *prompter = data;
    g_autofree char *summary = words_visible(request->summary);
    g_autofree char *line = g_strconcat("No answer came in time: ", summary, NULL);
    relay_leave_line(prompter->relay, line);
    if (request->kind == KIND_URL)
        return;
    if (request->warning)
        relay_leave_line(prompter->relay, request->warning);

    g_autofree char *command = prompt_allow_command(request, STAGE_MISSED);
    g_autofree char *advice = g_strconcat("You can still allow it, in another terminal: ", command, NULL);
    relay_leave_line(prompter->relay, advice);
}

/* The pause before a key is counted from here, since the user cannot answer what a slow terminal has yet to show. */
static void on_shown(void *data) {
    Prompter *prompter = data;
    if (prompter->state != PROMPT_OPENING)
        return;

    prompter->state = PROMPT_ASKING;
    keyboard_show(&prompter->keyboard, prompter->shown);
}

static void forget_request(Prompter *prompter, const char *id) {
    g_autoptr(GPtrArray) before = prompter->requests;
    prompter->requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_free);

    for (guint i = 0; i < before->len; i++) {
        const Request *request = before->pdata[i];
        if (!g_str_equal(request->id, id))
            g_ptr_array_add(prompter->requests, request_copy(request));
    }
}

static void on_reply(const GError *error, void *data) {
    Prompter *prompter = data;
    prompter->awaits_reply = false;

    if (error) {
        g_autofree char *reason = words_visible(error->message);
        g_autofree char *line = g_strconcat("Your answer was not taken: ", reason, NULL);
        g_clear_pointer(&prompter->outcome, g_free);
        relay_leave_line(prompter->relay, line);
    } else if (prompter->shown) {
        /* The list without this request may be still on its way, and the prompt must not open again meanwhile. */
        forget_request(prompter, prompter->shown->id);
    }

    close_prompt(prompter);
    refresh(prompter);
}

static void on_answer(const Choice *choice, void *data) {
    Prompter *prompter = data;
    prompter->state = PROMPT_ANSWERED;
    prompter->awaits_reply = true;

    g_autofree char *target = choice_target(choice, prompter->shown, prompter->keyboard.keys.steps);
    prompter->outcome = choice_describe(choice, prompter->shown, target);

    Answer answer = choice_to_answer(choice, prompter->shown, target, prompter->keyboard.keys.note);
    prompts_answer(prompter->link, &answer, on_reply, prompter);
}

static void end_pause(gpointer data) {
    Prompter *prompter = data;
    prompter->pause = 0;
    refresh(prompter);
}

static void on_keys(const char *bytes, size_t size, void *data) {
    Prompter *prompter = data;
    bool has_changed = keyboard_feed(&prompter->keyboard, bytes, size);
    if (prompter->state == PROMPT_CLOSED)
        return;

    if (relay_pass_signal_key(prompter->relay, bytes, size)) {
        close_prompt(prompter);
        prompter->pause = g_timeout_add_once(AFTER_SIGNAL_KEY_MS, end_pause, prompter);
        return;
    }

    if (has_changed)
        draw_prompt(prompter);
}

void prompter_start(Relay *relay, DaemonLink *link) {
    Prompter *prompter = g_new0(Prompter, 1);
    prompter->relay = relay;
    prompter->link = link;
    prompter->requests = g_ptr_array_new();
    prompter->keyboard = (Keyboard){.on_answer = on_answer, .data = prompter};

    RelayListener listener = {.on_keys = on_keys, .on_shown = on_shown, .on_change = refresh, .data = prompter};
    relay_set_listener(relay, &listener);
    prompts_watch(link, on_requests, prompter);
    prompts_watch_timeouts(link, on_timed_out, prompter);
}
