#include "ui/gtk/adder.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/setup.h"
#include "policy/config/target.h"
#include "protocol/wording/words.h"
#include "ui/gtk/actions.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/widgets.h"
#include "ui/gtk/window.h"

static const struct {
    const char *name, *target;
} kinds[] = {
    [KIND_READ] = {"Read files", "File or folder"},
    [KIND_WRITE] = {"Change files", "File or folder"},
    [KIND_EXEC] = {"Run programs", "Program or folder"},
    [KIND_NET] = {"Connect to a host", "Host, host:port or *.domain"},
    [KIND_LISTEN] = {"Accept connections", "Port, or * for any"},
    [KIND_SOCKET] = {"Use a socket", "Path of the socket"},
    [KIND_DEVICE] = {"Use a device", "Path, or gpu, camera, microphone, usb, serial or kvm"},
};

typedef struct {
    GtkWindow *window;
    GtkEditable *agent, *target, *project;
    AdwComboRow *verdict, *kind;
    GtkWidget *notice, *button;
    bool has_warned; /* about what the form holds now */
} Adder;

/* Fails where the grant would have no effect. `*warning` is set to what a prompt for it would say, or NULL. */
static bool allow_check(const char *agent, const char *project, Kind kind, const char *target, const char **warning,
                        GError **error) {
    g_autofree char *parent = g_path_get_dirname(target);
    if (kind_is_file(kind) && access(target, F_OK) < 0 && !(kind == KIND_WRITE && path_is_directory(parent)))
        return fail(error, "there is no file or folder %s", target);

    g_autoptr(Setup) setup = setup_new(agent, project, NULL, error);
    if (!setup)
        return false;
    Query query = {.kind = kind, .target = target, .is_directory = path_is_directory(target)};
    Decision decision = policy_decide(setup->policy, &query);
    if (decision.verdict == VERDICT_DENY && decision.rule->effect == EFFECT_PROTECT)
        return fail(error, "no agent can be given this: %s are protected", decision.rule->origin);
    if (decision.verdict == VERDICT_DENY && decision.rule->effect == EFFECT_DENY)
        return fail(error, "this would have no effect while %s denies it", decision.rule->origin);

    *warning = words_warning(setup->policy, kind, target, NULL);
    return true;
}

/* The grant that the form describes, or NULL. */
static GVariant *read_form(const Adder *adder, const char **warning, GError **error) {
    const char *agent = gtk_editable_get_text(adder->agent), *folder = gtk_editable_get_text(adder->project);
    Kind kind = adw_combo_row_get_selected(adder->kind);
    bool deny = adw_combo_row_get_selected(adder->verdict) == 1;
    g_autofree char *typed = g_strstrip(g_strdup(gtk_editable_get_text(adder->target)));
    g_autofree char *target =
        agent_name_check(agent, error) ? target_parse(kind, typed, places_home(), NULL, error) : NULL;
    g_autofree char *absolute = target && folder[0] ? path_expand(folder, places_home(), places_home()) : NULL;
    g_autofree char *project = absolute ? project_parse(absolute, error) : NULL;
    if (!target || (absolute && !project) || (!deny && !allow_check(agent, project, kind, target, warning, error)))
        return NULL;

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", agent);
    field_bytes(&fields, "project", project);
    field_text(&fields, "kind", kind_name(kind));
    field_bytes(&fields, "target", target);
    field_text(&fields, "scope", scope_name(project ? SCOPE_PROJECT : SCOPE_ALWAYS));
    field_text(&fields, "verdict", verdict_name(deny ? VERDICT_DENY : VERDICT_ALLOW));
    field_text(&fields, "by", "dialog");
    return g_variant_ref_sink(g_variant_builder_end(&fields));
}

static void on_add(Adder *adder) {
    const char *warning = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) grant = read_form(adder, &warning, &error);
    if (grant && warning && !adder->has_warned) {
        adder->has_warned = true;
        notice_set(adder->notice, warning);
        gtk_button_set_label(GTK_BUTTON(adder->button), "_Add Anyway");
        return;
    }
    g_autoptr(GVariant) reply = grant ? daemon_call("AddGrant", g_variant_new_tuple(&grant, 1), &error) : NULL;
    if (!reply) {
        g_autofree char *failure = words_brief(error->message, 240);
        failure[0] = g_ascii_toupper(failure[0]);
        notice_set(adder->notice, failure);
        return;
    }
    GtkWindow *parent = gtk_window_get_transient_for(adder->window);
    g_autoptr(GVariant) unaffected = g_variant_get_child_value(reply, 1);
    gtk_window_close(adder->window);
    window_show_agent(field_get(grant, "agent"));
    actions_report_unaffected(parent, unaffected);
}

static void on_edited(Adder *adder) {
    adder->has_warned = false;
    notice_set(adder->notice, NULL);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(adder->target),
                                  kinds[adw_combo_row_get_selected(adder->kind)].target);
    gtk_button_set_label(GTK_BUTTON(adder->button), "_Add");
    gtk_widget_set_sensitive(adder->button,
                             *gtk_editable_get_text(adder->agent) && *gtk_editable_get_text(adder->target));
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

static GtkWidget *form_new(Adder *adder, const char *agent) {
    const char *names[G_N_ELEMENTS(kinds) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        names[i] = kinds[i].name;
    GtkWidget *who = boxed_list_new(), *what = boxed_list_new();
    adder->agent = add_entry(adder, who, "Agent", agent ?: "");
    adder->project = add_entry(adder, who, "Project folder (empty for all projects)", "");
    adder->kind = add_combo(adder, what, "Access", names);
    adder->target = add_entry(adder, what, "", "");
    adder->verdict = add_combo(adder, what, "Answer", (const char *[]){"Allow", "Deny", NULL});
    adder->notice = notice_new(NULL);

    GtkWidget *form = widget_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 18), "request");
    gtk_box_append(GTK_BOX(form), who);
    gtk_box_append(GTK_BOX(form), what);
    gtk_box_append(GTK_BOX(form), adder->notice);
    return form;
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
    GtkWidget *content =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "width-request", 460, NULL);
    gtk_box_append(GTK_BOX(content), header_new(adder));
    gtk_box_append(GTK_BOX(content), form_new(adder, agent));
    adder->window = g_object_new(ADW_TYPE_WINDOW, "title", "Add Permission", "transient-for", parent, "modal", TRUE,
                                 "resizable", FALSE, "content", content, "default-widget", adder->button, NULL);
    g_object_set_data_full(G_OBJECT(adder->window), "adder", adder, g_free);

    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(keys),
        gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0), gtk_named_action_new("window.close")));
    gtk_widget_add_controller(GTK_WIDGET(adder->window), keys);

    on_edited(adder);
    gtk_widget_grab_focus(GTK_WIDGET(agent ? adder->target : adder->agent));
    gtk_window_present(adder->window);
}
