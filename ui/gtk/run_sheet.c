#include "ui/gtk/run_sheet.h"

#include "protocol/client.h"
#include "protocol/wording/words.h"
#include "ui/gtk/details.h"
#include "ui/gtk/times.h"
#include "undo/history.h"
#include "undo/review.h"

enum { MAX_ROWS = 1000, COMMAND_LENGTH = 160 };

#define CHANGES "Changes"
#define CHECKPOINTS "Checkpoints"
#define COMMANDS "Commands"

/* The parts that come from the log, in their order. */
typedef struct {
    const char *event;
    const char *heading;
    const char *icon;
    const char *tint;
} Part;

static const Part parts[] = {
    {"denial", "Denied", "action-unavailable-symbolic", "error"},
    {"secret", "Secrets Lent", "dialog-password-symbolic", NULL},
    {"limit", "Limits That Acted", "dialog-warning-symbolic", "warning"},
    {"use", "Permissions Used", "emblem-ok-symbolic", "success"},
};

typedef struct {
    const char *run;
    Sheet *sheet;
    GHashTable *commands; /* maps each command that the run is known to have run to when it was first seen */
} Story;

static void note_command(const Story *story, const char *command, gint64 time) {
    if (!command)
        return;

    const gint64 *known = g_hash_table_lookup(story->commands, command);
    if (!known || time < *known)
        g_hash_table_insert(story->commands, g_strdup(command), g_memdup2(&time, sizeof time));
}

static void add_problem(const Story *story, const char *heading, const GError *error) {
    g_autofree char *message = words_visible(error->message);
    Row row = {.icon = "dialog-error-symbolic", .title = "This cannot be shown", .remark = message, .tint = "error"};
    sheet_add(story->sheet, heading, &row);
}

/* `command` is the one that lists them all, less the run's ID. */
static void add_pointer_to_rest(const Story *story, const char *heading, const char *command) {
    g_autofree char *hint = g_strdup_printf("To list them all: askfirst %s %s", command, story->run);
    sheet_add(story->sheet, heading, &(Row){.icon = "view-more-symbolic", .title = "There are more", .subtitle = hint});
}

/* The undo store */

static void add_change(const Story *story, const SavedRun *saved, const ReviewRow *change) {
    static const char *const icons[] = {
        [CHANGE_CREATED] = "list-add-symbolic",
        [CHANGE_CHANGED] = "document-edit-symbolic",
        [CHANGE_RENAMED] = "go-next-symbolic",
        [CHANGE_DELETED] = "user-trash-symbolic",
    };

    g_autofree char *path = words_whole(history_short_path(saved, change->path));
    g_autofree char *title = g_strjoin(" ", change_kind_name(change->kind), path, NULL);
    title[0] = g_ascii_toupper(title[0]);

    g_autoptr(GString) details = g_string_new("");
    if (!change->change)
        details_add_count(details, change->count, "change");

    bool is_lost = change->change && change_is_lost(change->change);
    Row row = {
        .icon = icons[change->kind],
        .title = title,
        .subtitle = details->len > 0 ? details->str : NULL,
        .remark = is_lost ? "What was there before could not be saved" : NULL,
        .tint = is_lost ? "warning" : NULL,
    };
    sheet_add(story->sheet, CHANGES, &row);
}

static void add_changes(const Story *story, const SavedRun *saved) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Changes) changes = changes_load(saved, 0, &error);
    if (!changes) {
        add_problem(story, CHANGES, error);
        return;
    }

    g_autoptr(Review) review = review_new(changes, true);
    for (guint i = 0; i < review->commits->len; i++) {
        g_autofree char *subject = words_visible(g_array_index(review->commits, Commit, i).subject);
        g_autofree char *title = g_strconcat("Committed “", subject, "”", NULL);
        sheet_add(story->sheet, CHANGES, &(Row){.icon = "document-save-symbolic", .title = title});
    }

    for (guint i = 0; i < MIN(review->rows->len, MAX_ROWS); i++)
        add_change(story, saved, &g_array_index(review->rows, ReviewRow, i));
    if (review->rows->len > MAX_ROWS)
        add_pointer_to_rest(story, CHANGES, "changes");
    if (review_count(review) == 0)
        sheet_add(story->sheet, CHANGES,
                  &(Row){.icon = "emblem-ok-symbolic", .title = "Nothing differs from its start"});
}

static char *checkpoint_title(const Checkpoint *checkpoint) {
    if (checkpoint->label)
        return words_quoted(checkpoint->label, COMMAND_LENGTH);
    if (!checkpoint->command)
        return g_strdup(checkpoint->number == 0 ? "The start" : "Made on request");

    g_autofree char *command = words_quoted(checkpoint->command, COMMAND_LENGTH);
    return g_strconcat(checkpoint->number == 0 ? "The start, before: " : "Before: ", command, NULL);
}

static void add_checkpoint(const Story *story, const Checkpoint *checkpoint) {
    g_autofree char *id = checkpoint_id(story->run, checkpoint->number);
    g_autofree char *title = checkpoint_title(checkpoint);
    g_autofree char *clock = times_clock(checkpoint->time);
    g_autoptr(GString) details = g_string_new(clock);
    details_add(details, "", id);

    Row row = {
        .icon = "edit-undo-symbolic",
        .title = title,
        .subtitle = details->str,
        .button = "Rewind…",
        .action = "win.rewind",
        .id = id,
    };
    sheet_add(story->sheet, CHECKPOINTS, &row);
    note_command(story, checkpoint->command, checkpoint->time);
}

static void add_checkpoints(const Story *story, const SavedRun *saved) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) checkpoints = history_checkpoints(saved, &error);
    if (!checkpoints) {
        add_problem(story, CHECKPOINTS, error);
        return;
    }

    for (guint left = checkpoints->len; left > 0; left--)
        add_checkpoint(story, &g_array_index(checkpoints, Checkpoint, left - 1));
}

static void add_saved(const Story *story) {
    g_autofree char *folder = undo_store_path(story->run);
    if (access(folder, F_OK) != 0)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(SavedRun) saved = saved_run_open(story->run, &error);
    if (!saved) {
        add_problem(story, CHANGES, error);
        return;
    }

    add_changes(story, saved);
    add_checkpoints(story, saved);
}

/* The log */

/* The latest entries of one event, oldest first, as an array of a{sv}. It has one more than MAX_ROWS if there are. */
static GPtrArray *fetch_entries(GDBusConnection *daemon, Unsealer *unsealer, const char *run, const char *event,
                                GError **error) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    g_autofree char *after = NULL;
    gboolean has_more = TRUE;

    while (has_more && entries->len <= MAX_ROWS) {
        GVariantBuilder query = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
        field_text(&query, "run", run);
        field_text(&query, "event", event);
        field_text(&query, "after", after);
        field_number(&query, "latest", after ? 0 : MAX_ROWS + 1);

        g_autoptr(GVariant) reply = client_call(daemon, "ListLog", g_variant_new("(a{sv})", &query), error);
        if (!reply)
            return NULL;

        g_autoptr(GVariant) stored = NULL;
        g_free(after);
        g_variant_get(reply, "(@aa{sv}sb)", &stored, &after, &has_more);

        g_autoptr(GVariant) page = unsealer_open_all(unsealer, stored);
        for (gsize i = 0; i < g_variant_n_children(page); i++)
            g_ptr_array_add(entries, g_variant_get_child_value(page, i));
    }
    return g_steal_pointer(&entries);
}

static char *entry_title(GVariant *entry) {
    const char *kind = field_get(entry, "kind");
    const char *target = field_get(entry, "target");
    if (!target)
        return g_strdup("Encrypted; your keyring is locked or lacks the key");
    if (!kind)
        return words_visible(target);

    char *action = words_action(words_kind(kind), target);
    action[0] = g_ascii_toupper(action[0]);
    return action;
}

static void add_quoted(GString *details, const char *label, const char *text) {
    if (!text)
        return;

    g_autofree char *shown = words_quoted(text, COMMAND_LENGTH);
    details_add(details, label, shown);
}

/* What tells an entry from its repeats. */
static char *entry_details(GVariant *entry) {
    GString *details = g_string_new("");
    const char *method = field_get(entry, "method");
    if (method) {
        g_autofree char *request = g_strjoin(" ", method, field_get(entry, "path"), NULL);
        add_quoted(details, "", request);
    }

    if (g_strcmp0(field_get(entry, "by"), "quiet") == 0)
        details_add(details, "", "Quietly");
    add_quoted(details, "", field_get(entry, "reason"));
    add_quoted(details, "Command: ", field_get(entry, "command"));
    if (!field_get(entry, "command"))
        details_add_path(details, "", field_get(entry, "program"));
    return g_string_free(details, FALSE);
}

/* An entry and its repeats. */
typedef struct {
    char *title;
    char *details;
    gint64 time; /* of the latest */
    gint64 count;
} Tally;

static void tally_free(gpointer data) {
    Tally *tally = data;
    g_free(tally->title);
    g_free(tally->details);
    g_free(tally);
}

/* An array of Tally, the latest first. */
static GPtrArray *tally_entries(const GPtrArray *entries) {
    GPtrArray *tallies = g_ptr_array_new_with_free_func(tally_free);
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint left = entries->len; left > 0; left--) {
        GVariant *entry = entries->pdata[left - 1];
        g_autofree char *title = entry_title(entry);
        g_autofree char *details = entry_details(entry);
        g_autofree char *text = g_strjoin("\n", title, details, NULL);

        Tally *tally = g_hash_table_lookup(by_text, text);
        if (!tally) {
            tally = g_new(Tally, 1);
            *tally = (Tally){g_steal_pointer(&title), g_steal_pointer(&details), field_get_number(entry, "time"), 0};
            g_hash_table_insert(by_text, g_steal_pointer(&text), tally);
            g_ptr_array_add(tallies, tally);
        }
        tally->count += MAX(field_get_number(entry, "count"), 1);
    }
    return tallies;
}

static void add_tally(const Story *story, const Part *part, const Tally *tally) {
    g_autofree char *clock = times_clock(tally->time);
    g_autoptr(GString) details = g_string_new(clock);
    if (tally->count > 1)
        details_add_count(details, tally->count, "time");
    if (tally->details[0])
        details_add(details, "", tally->details);

    Row row = {.icon = part->icon, .title = tally->title, .subtitle = details->str, .tint = part->tint};
    sheet_add(story->sheet, part->heading, &row);
}

static bool add_logged(const Story *story, Unsealer *unsealer, GError **error) {
    g_autoptr(GDBusConnection) daemon = client_connect(error);
    if (!daemon)
        return false;

    for (const Part *part = parts; part < parts + G_N_ELEMENTS(parts); part++) {
        g_autoptr(GPtrArray) entries = fetch_entries(daemon, unsealer, story->run, part->event, error);
        if (!entries)
            return false;

        for (guint i = 0; i < entries->len; i++)
            note_command(story, field_get(entries->pdata[i], "command"), field_get_number(entries->pdata[i], "time"));

        g_autoptr(GPtrArray) tallies = tally_entries(entries);
        for (guint i = 0; i < tallies->len; i++)
            add_tally(story, part, tallies->pdata[i]);
        if (entries->len > MAX_ROWS)
            add_pointer_to_rest(story, part->heading, "log --run");
    }
    return true;
}

/* The commands */

static int compare_latest_first(gconstpointer a, gconstpointer b, gpointer times) {
    gint64 first = *(const gint64 *)g_hash_table_lookup(times, a);
    gint64 second = *(const gint64 *)g_hash_table_lookup(times, b);
    if (first == second)
        return g_strcmp0(a, b);

    return first > second ? -1 : 1;
}

static void add_commands(const Story *story) {
    g_autoptr(GList) commands = g_hash_table_get_keys(story->commands);
    commands = g_list_sort_with_data(commands, compare_latest_first, story->commands);

    for (const GList *command = commands; command; command = command->next) {
        const gint64 *time = g_hash_table_lookup(story->commands, command->data);
        g_autofree char *title = words_quoted(command->data, COMMAND_LENGTH);
        g_autofree char *clock = times_clock(*time);
        sheet_add(story->sheet, COMMANDS,
                  &(Row){.icon = "utilities-terminal-symbolic", .title = title, .subtitle = clock});
    }
}

Sheet *run_sheet(const char *run, Unsealer *unsealer) {
    static const Row empty = {
        .icon = "emblem-ok-symbolic",
        .title = "Nothing to Show",
        .subtitle = "No change of this run is saved, and it used no grant and was denied nothing",
    };

    g_autoptr(GHashTable) commands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const Story story = {run, sheet_new(&empty), commands};
    add_saved(&story);

    g_autoptr(GError) error = NULL;
    if (!add_logged(&story, unsealer, &error))
        add_problem(&story, "The Log", error);

    add_commands(&story);
    return story.sheet;
}
