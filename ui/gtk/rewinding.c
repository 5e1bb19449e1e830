#include "ui/gtk/rewinding.h"

#include "ui/gtk/confirm.h"
#include "ui/gtk/errand.h"
#include "ui/gtk/runs_page.h"
#include "ui/gtk/window.h"

enum { MAX_LISTED = 200 };

typedef struct {
    const char *command;
    const char *question;
    const char *accept;
    const char *refused;
    const char *unfinished;
    const char *done;
} Manner;

static const Manner undo = {
    "undo", "Undo This Run?", "_Undo", "Cannot Undo All of It", "The Undo Is Not Complete", "Undone",
};
static const Manner rewind_to_checkpoint = {
    "rewind",  "Rewind to This Checkpoint?", "_Rewind", "Cannot Rewind All of It", "The Rewind Is Not Complete",
    "Rewound",
};

typedef struct {
    GtkWindow *window;
    const Manner *manner;
    char *id;
    bool is_partial; /* The user was shown what is in the way. */
} Attempt;

/* A second click must not start a second attempt while the command still runs. */
static bool is_busy;

static Attempt *attempt_new(GtkWindow *window, const Manner *manner, const char *id) {
    Attempt *attempt = g_new0(Attempt, 1);
    attempt->window = window;
    attempt->manner = manner;
    attempt->id = g_strdup(id);
    return attempt;
}

static void attempt_free(gpointer data) {
    Attempt *attempt = data;
    g_free(attempt->id);
    g_free(attempt);
}

/* NULL if there is no output. */
static char *listing_of(const ErrandResult *result) {
    g_autoptr(GString) text = g_string_new("");
    guint count = g_strv_length(result->output);
    for (guint i = 0; i < MIN(count, MAX_LISTED); i++)
        g_string_append_printf(text, "%s\n", result->output[i]);
    if (count > MAX_LISTED)
        g_string_append(text, "and more");

    g_strchomp(text->str);
    return text->str[0] ? g_strdup(text->str) : NULL;
}

static char *sentence_of(const ErrandResult *result) {
    char *sentence = g_strdup(result->complaint);
    sentence[0] = g_ascii_toupper(sentence[0]);
    return sentence;
}

static void on_finished(const ErrandResult *result, gpointer data) {
    Attempt *attempt = data;
    is_busy = false;
    runs_page_show();

    g_autofree char *listing = listing_of(result);
    g_autofree char *complaint = sentence_of(result);
    const char *heading = result->has_succeeded ? attempt->manner->done : attempt->manner->unfinished;
    if (complaint[0] || !result->has_succeeded) {
        confirm(attempt->window, &(Confirmation){heading, complaint, listing, "_Close", NULL}, NULL, NULL, NULL);
    } else {
        g_autofree char *text = g_strconcat(heading, ". The latest checkpoint takes that back.", NULL);
        window_toast(text, NULL);
    }
    attempt_free(attempt);
}

/* The command looks again, and stops if someone else's work has come in the way since the dry run. */
static void on_agreed(gpointer data) {
    const Attempt *offered = data;
    const char *arguments[] = {offered->manner->command, offered->id, offered->is_partial ? "--partial" : NULL, NULL};

    is_busy = true;
    errand_start(arguments, on_finished, attempt_new(offered->window, offered->manner, offered->id));
}

static bool would_change_something(const ErrandResult *plan) {
    for (char **line = plan->output; *line; line++)
        if (g_str_has_prefix(*line, "restore ") || g_str_has_prefix(*line, "remove "))
            return true;
    return false;
}

static void on_planned(const ErrandResult *plan, gpointer data) {
    Attempt *attempt = data;
    is_busy = false;

    g_autofree char *listing = listing_of(plan);
    g_autofree char *complaint = sentence_of(plan);
    Confirmation question = {.listing = listing, .decline = "_Close"};
    bool has_work = would_change_something(plan);

    if (!plan->has_succeeded) {
        question.heading = attempt->manner->refused;
        question.body = complaint;
        question.accept = has_work ? "_Take Back the Rest" : NULL;
        attempt->is_partial = true;
    } else if (has_work) {
        question.heading = attempt->manner->question;
        question.body = "These go back to how they were. A new checkpoint lets you take that back.";
        question.decline = "_Cancel";
        question.accept = attempt->manner->accept;
    } else {
        question.heading = "Nothing to Take Back";
    }
    confirm(attempt->window, &question, on_agreed, attempt, attempt_free);
}

static void offer(GtkWindow *window, const Manner *manner, const char *id) {
    if (is_busy)
        return;

    is_busy = true;
    errand_start((const char *[]){manner->command, id, "--dry-run", NULL}, on_planned, attempt_new(window, manner, id));
}

void rewinding_offer_undo(GtkWindow *window, const char *run) {
    offer(window, &undo, run);
}

void rewinding_offer_rewind(GtkWindow *window, const char *checkpoint) {
    offer(window, &rewind_to_checkpoint, checkpoint);
}
