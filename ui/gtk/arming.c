#include "ui/gtk/arming.h"

#include "ui/notify/screen.h"

#define ARMING_KEY "arming"

typedef struct {
    GtkWindow *window;
    GtkWidget *answers;
    guint timer;
} Arming;

static void arm(gpointer data) {
    Arming *arming = data;
    arming->timer = 0;
    gtk_widget_set_sensitive(arming->answers, TRUE);
}

static void stop_timer(Arming *arming) {
    g_clear_handle_id(&arming->timer, g_source_remove);
}

static void disarm(Arming *arming) {
    gtk_window_set_focus(arming->window, NULL);
    gtk_widget_set_sensitive(arming->answers, FALSE);

    stop_timer(arming);
    arming->timer = g_timeout_add_once(SCREEN_STEADY_MS, arm, arming);
}

/* Whether the key moves on from the focused control, or uses it. */
static bool key_needs_focus(guint key) {
    static const guint keys[] = {GDK_KEY_ISO_Left_Tab, GDK_KEY_Up,      GDK_KEY_Down,      GDK_KEY_Left,
                                 GDK_KEY_Right,        GDK_KEY_Page_Up, GDK_KEY_Page_Down, GDK_KEY_Home,
                                 GDK_KEY_End,          GDK_KEY_space,   GDK_KEY_Return,    GDK_KEY_KP_Enter};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (key == keys[i])
            return true;
    return false;
}

/* Only Tab and mnemonics lead into the window: with nothing focused, Up and Shift-Tab would land on the last button. */
static bool key_is_deliberate(GtkWindow *window, guint key, GdkModifierType modifiers) {
    GtkWidget *focus = gtk_window_get_focus(window);
    if (focus && GTK_IS_EDITABLE(focus))
        return true;
    if (key_needs_focus(key))
        return focus != NULL;
    if (modifiers & GDK_ALT_MASK)
        return true;
    return key == GDK_KEY_Tab && !(modifiers & GDK_SHIFT_MASK);
}

static gboolean on_key(GtkEventController *controller, guint key, guint code G_GNUC_UNUSED, GdkModifierType modifiers,
                       Arming *arming) {
    if (gdk_key_event_is_modifier(gtk_event_controller_get_current_event(controller)))
        return GDK_EVENT_PROPAGATE;

    if (key == GDK_KEY_Escape) {
        gtk_window_close(arming->window);
        return GDK_EVENT_STOP;
    }

    bool is_armed = gtk_widget_get_sensitive(arming->answers);
    if (is_armed && key_is_deliberate(arming->window, key, modifiers))
        return GDK_EVENT_PROPAGATE;

    disarm(arming);
    return GDK_EVENT_STOP;
}

/* The wait starts at the first frame, which on a busy machine comes long after the window was asked for. */
static gboolean on_first_frame(GtkWidget *window G_GNUC_UNUSED, GdkFrameClock *clock G_GNUC_UNUSED, gpointer arming) {
    disarm(arming);
    return G_SOURCE_REMOVE;
}

void arming_present(GtkWindow *window, GtkWidget *answers) {
    Arming *arming = g_new0(Arming, 1);
    arming->window = window;
    arming->answers = answers;
    g_object_set_data_full(G_OBJECT(window), ARMING_KEY, arming, g_free);
    g_signal_connect_swapped(window, "unrealize", G_CALLBACK(stop_timer), arming);

    GtkEventController *keys = gtk_event_controller_key_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    g_signal_connect(keys, "key-pressed", G_CALLBACK(on_key), arming);
    gtk_widget_add_controller(GTK_WIDGET(window), keys);

    gtk_widget_set_sensitive(answers, FALSE);
    gtk_widget_add_tick_callback(GTK_WIDGET(window), on_first_frame, arming, NULL);
    gtk_window_present(window);
    gtk_window_set_focus(window, NULL);
}

void arming_restart(GtkWindow *window) {
    disarm(g_object_get_data(G_OBJECT(window), ARMING_KEY));
}
