#include "ui/gtk/adder.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "broker/launch/preview.h"
#include "policy/config/identity.h"
#include "policy/config/setup_load.h"
#include "policy/config/target.h"
#include "protocol/wording/words.h"
#include "ui/gtk/chooser.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/stopping.h"
#include "ui/gtk/widgets.h"
#include "ui/gtk/window.h"
#include "ui/notify/screen.h"

enum { WIDTH = 460, MESSAGE_LENGTH = 240 };

/* In the order of the form's list. */
static const struct {
    const char *name;
    const char *target_title;
} kinds[] = {
    [KIND_READ] = {"Read files", "File or folder"},
    [KIND_WRITE] = {"Change files", "File or folder"},
    [KIND_EXEC] = {"Run programs", "Program or folder"},
    [KIND_NET] = {"Connect to a host", "Host, host:port or *.domain"},
    [KIND_LISTEN] = {"Accept connections", "Port, or * for any"},
    [KIND_SOCKET] = {"Use a socket", "Path of the socket"},
    [KIND_DEVICE] = {"Use a device", "Path, or gpu, camera, microphone, usb, serial or kvm"},
    [KIND_MASK] = {"Read files without their secrets", "Secret file, or a folder that has some"},
    [KIND_SECRET_READ] = {"Use a secret, only to read", "NAME@HOST, such as git@github.com"},
    [KIND_SECRET] = {"Use a secret", "NAME@HOST, such as git@github.com"},
    [KIND_SSH] = {"Log in with your ssh keys", "Host, or user@host"},
    [KIND_SIGN] = {"Sign commits and tags", "The word git"},
};

enum { ANSWER_ALLOW, ANSWER_DENY };
static const char *const answer_names[] = {[ANSWER_ALLOW] = "Allow", [ANSWER_DENY] = "Deny", NULL};

static const struct {
    const char *name;
    GTimeSpan span; /* 0: for good */
} durations[] = {
    {"Until revoked", 0},
    {"30 minutes", 30 * G_TIME_SPAN_MINUTE},
    {"8 hours", 8 * G_TIME_SPAN_HOUR},
    {"7 days", 7 * G_TIME_SPAN_DAY},
    {"30 days", 30 * G_TIME_SPAN_DAY},
};

typedef struct {
    GtkWindow *window;
    GtkEditable *agent;
    GtkEditable *project;
    AdwComboRow *kind;
    GtkEditable *target;
    GtkWidget *choosers; /* of the target */
    AdwComboRow *answer;
    AdwComboRow *duration;
    GtkWidget *notice;
    GtkWidget *button;
    gint64 warned_at; /* the monotonic time of the warning about what the form holds now, or 0 */
} Adder;

/* What the form holds, checked and in canonical form. It owns its strings. */
typedef struct {
    char *agent;
    char *project; /* or NULL */
    Kind kind;
    char *target;
    Verdict verdict;
    const char *warning; /* what a prompt for it would say, or NULL */
} Form;

static void form_clear(Form *form) {
    g_free(form->agent);
    g_free(form->project);
    g_free(form->target);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Form, form_clear)

/* A file must exist, unless it is to be written and its folder does. */
static bool check_target_exists(Kind kind, const char *target, GError **error) {
    if (!kind_is_file(kind) && kind != KIND_MASK)
        return true;
    if (access(target, F_OK) == 0)
        return true;

    g_autofree char *parent = g_path_get_dirname(target);
    if (kind == KIND_WRITE && path_is_directory(parent))
        return true;

    return fail(error, "there is no file or folder %s", target);
}

/* Fails where a rule outranks every grant. */
static bool check_not_denied(const Setup *setup, Kind kind, const char *target, GError **error) {
    g_auto(Preview) preview = {0};
    if (!preview_judge(setup, setup->policy, kind, target, &preview, error))
        return false;

    g_autofree char *obstacle = words_obstacle(&preview.outcome);
    if (obstacle)
        return fail(error, "this would have no effect%s", obstacle);
    return true;
}

/* Fails where an allow would have no effect, and else finds its warning. */
static bool check_allow(Form *form, GError **error) {
    if (!check_target_exists(form->kind, form->target, error))
        return false;

    g_autoptr(Setup) setup = setup_load(form->agent, form->project, NULL, error);
    if (!setup)
        return false;
    if (!check_not_denied(setup, form->kind, form->target, error))
        return false;

    form->warning = words_warning(setup->policy, form->kind, form->target, NULL);
    return true;
}

static bool read_target(const Adder *adder, Form *form, GError **error) {
    g_autofree char *typed = g_strdup(gtk_editable_get_text(adder->target));
    g_strstrip(typed);

    form->target = target_parse(form->kind, typed, places_home(), NULL, error);
    return form->target != NULL;
}

static bool read_project(const Adder *adder, Form *form, GError **error) {
    const char *typed = gtk_editable_get_text(adder->project);
    if (typed[0] == '\0')
        return true;

    g_autofree char *absolute = path_expand(typed, places_home(), places_home());
    form->project = project_parse(absolute, error);
    return form->project != NULL;
}

static bool read_form(const Adder *adder, Form *form, GError **error) {
    bool denies = adw_combo_row_get_selected(adder->answer) == ANSWER_DENY;
    form->verdict = denies ? VERDICT_DENY : VERDICT_ALLOW;
    form->kind = adw_combo_row_get_selected(adder->kind);
    form->agent = g_strdup(gtk_editable_get_text(adder->agent));

    if (!agent_name_check(form->agent, error))
        return false;
    if (!read_target(adder, form, error))
        return false;
    if (!read_project(adder, form, error))
        return false;

    if (denies)
        return true;
    return check_allow(form, error);
}

static void show_failure(Adder *adder, const GError *error) {
    g_autofree char *message = words_brief(error->message, MESSAGE_LENGTH);
    message[0] = g_ascii_toupper(message[0]);
    notice_set(adder->notice, message);
}

static void show_warning(Adder *adder, const char *warning) {
    adder->warned_at = g_get_monotonic_time();
    notice_set(adder->notice, warning);
    gtk_button_set_label(GTK_BUTTON(adder->button), "_Add Anyway");
}

/* The second click of a double click must not accept the warning that the first brought up. */
static bool warning_is_new(const Adder *adder) {
    return g_get_monotonic_time() - adder->warned_at < SCREEN_STEADY_MS * G_TIME_SPAN_MILLISECOND;
}

static void add_grant(Adder *adder, const Form *form) {
    g_autofree char *repository = project_repository(form->project);
    GTimeSpan span = durations[adw_combo_row_get_selected(adder->duration)].span;
    Grant grant = {
        .agent = form->agent,
        .project = repository,
        .kind = form->kind,
        .target = form->target,
        .scope = form->project ? SCOPE_PROJECT : SCOPE_ALWAYS,
        .verdict = form->verdict,
        .expires = span > 0 ? g_get_real_time() + span : 0,
    };
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) unaffected_runs = daemon_add_grant(&grant, &error);
    if (!unaffected_runs) {
        show_failure(adder, error);
        return;
    }

    /* Closing the window may free the adder. */
    GtkWindow *parent = gtk_window_get_transient_for(adder->window);
    gtk_window_close(adder->window);

    window_show_agent(form->agent);
    stopping_report_unaffected(parent, unaffected_runs);
}

static void on_add(Adder *adder) {
    g_autoptr(GError) error = NULL;
    g_auto(Form) form = {0};
    if (!read_form(adder, &form, &error)) {
        show_failure(adder, error);
        return;
    }

    if (form.warning && adder->warned_at == 0) {
        show_warning(adder, form.warning);
        return;
    }
    if (form.warning && warning_is_new(adder))
        return;

    add_grant(adder, &form);
}

static bool is_filled_in(GtkEditable *entry) {
    return gtk_editable_get_text(entry)[0] != '\0';
}

static void on_edited(Adder *adder) {
    adder->warned_at = 0;
    notice_set(adder->notice, NULL);

    Kind kind = adw_combo_row_get_selected(adder->kind);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(adder->target), kinds[kind].target_title);
    gtk_widget_set_visible(adder->choosers, kind_is_file(kind) || kind == KIND_MASK);

    gtk_button_set_label(GTK_BUTTON(adder->button), "_Add");
    gtk_widget_set_sensitive(adder->button, is_filled_in(adder->agent) && is_filled_in(adder->target));
}

static GtkEditable *add_entry(Adder *adder, GtkWidget *list, const char *title, const char *text) {
    GtkEditable *row = g_object_new(ADW_TYPE_ENTRY_ROW, "title", title, "text", text, "activates-default", TRUE, NULL);
    g_signal_connect_swapped(row, "changed", G_CALLBACK(on_edited), adder);
    gtk_list_box_append(GTK_LIST_BOX(list), GTK_WIDGET(row));
    return row;
}

static AdwComboRow *add_combo(Adder *adder, GtkWidget *list, const char *title, const char *const *names) {
    g_autoptr(GtkStringList) model = gtk_string_list_new(names);
    AdwComboRow *row = g_object_new(ADW_TYPE_COMBO_ROW, "title", title, "model", model, NULL);
    g_signal_connect_swapped(row, "notify::selected", G_CALLBACK(on_edited), adder);
    gtk_list_box_append(GTK_LIST_BOX(list), GTK_WIDGET(row));
    return row;
}

static gboolean press_button(GtkWidget *entry G_GNUC_UNUSED, GVariant *arguments G_GNUC_UNUSED, gpointer button) {
    return gtk_widget_activate(button);
}

static void add_choosers(Adder *adder) {
    GtkWidget *project = chooser_button_new(adder->project, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, "Choose a Project");
    adw_entry_row_add_suffix(ADW_ENTRY_ROW(adder->project), project);

    /* Most people leave the project empty, so Tab passes its chooser, which has a key of its own. */
    gtk_widget_set_focusable(project, FALSE);
    widget_add_key(GTK_WIDGET(adder->project), "<Control>o", gtk_callback_action_new(press_button, project, NULL));

    adder->choosers = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    gtk_box_append(GTK_BOX(adder->choosers),
                   chooser_button_new(adder->target, GTK_FILE_CHOOSER_ACTION_OPEN, "Choose a File"));
    gtk_box_append(GTK_BOX(adder->choosers),
                   chooser_button_new(adder->target, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, "Choose a Folder"));
    adw_entry_row_add_suffix(ADW_ENTRY_ROW(adder->target), adder->choosers);
}

static GtkWidget *fields_new(Adder *adder, const char *agent) {
    const char *kind_names[G_N_ELEMENTS(kinds) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        kind_names[i] = kinds[i].name;

    const char *duration_names[G_N_ELEMENTS(durations) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        duration_names[i] = durations[i].name;

    GtkWidget *who = boxed_list_new();
    adder->agent = add_entry(adder, who, "Agent", agent ? agent : "");
    adder->project = add_entry(adder, who, "Project folder (empty for all projects)", "");

    GtkWidget *what = boxed_list_new();
    adder->kind = add_combo(adder, what, "Access", kind_names);
    adder->target = add_entry(adder, what, "", "");
    adder->answer = add_combo(adder, what, "Answer", answer_names);
    adder->duration = add_combo(adder, what, "Duration", duration_names);
    add_choosers(adder);

    adder->notice = notice_new(NULL);

    GtkWidget *fields = widget_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 18), "request");
    gtk_box_append(GTK_BOX(fields), who);
    gtk_box_append(GTK_BOX(fields), what);
    gtk_box_append(GTK_BOX(fields), adder->notice);
    return fields;
}

static GtkWidget *header_new(Adder *adder) {
    AdwHeaderBar *header =
        g_object_new(ADW_TYPE_HEADER_BAR, "show-start-title-buttons", FALSE, "show-end-title-buttons", FALSE, NULL);

    GtkWidget *cancel = gtk_button_new_with_mnemonic("_Cancel");
    gtk_actionable_set_action_name(GTK_ACTIONABLE(cancel), "window.close");
    adw_header_bar_pack_start(header, cancel);

    adder->button = widget_styled(gtk_button_new_with_mnemonic(""), "suggested-action");
    g_signal_connect_swapped(adder->button, "clicked", G_CALLBACK(on_add), adder);
    adw_header_bar_pack_end(header, adder->button);
    return GTK_WIDGET(header);
}

void adder_open(GtkWindow *parent, const char *agent) {
    Adder *adder = g_new0(Adder, 1);

    GtkWidget *content = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_widget_set_size_request(content, WIDTH, -1);
    gtk_box_append(GTK_BOX(content), header_new(adder));
    gtk_box_append(GTK_BOX(content), fields_new(adder, agent));

    adder->window = g_object_new(ADW_TYPE_WINDOW, "title", "Add Permission", "transient-for", parent, "modal", TRUE,
                                 "resizable", FALSE, "content", content, "default-widget", adder->button, NULL);
    g_object_set_data_full(G_OBJECT(adder->window), "adder", adder, g_free);
    widget_add_key(GTK_WIDGET(adder->window), "Escape", gtk_named_action_new("window.close"));

    on_edited(adder);
    GtkEditable *first_empty = agent ? adder->target : adder->agent;
    gtk_widget_grab_focus(GTK_WIDGET(first_empty));
    gtk_window_present(adder->window);
}
