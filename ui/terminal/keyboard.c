#include "ui/terminal/keyboard.h"

/* A deadline yields to input that is waiting to be read, or a busy process would take its own delay for silence. */
enum { DEADLINE_PRIORITY = G_PRIORITY_DEFAULT + 1 };

static gboolean on_deadline(gpointer data);

static void set_timer(Keyboard *keyboard) {
    g_clear_handle_id(&keyboard->timer, g_source_remove);
    if (keyboard->keys.deadline == 0)
        return;

    gint64 left = MAX(keyboard->keys.deadline - g_get_monotonic_time(), 0);
    guint milliseconds = left / G_TIME_SPAN_MILLISECOND + 1;
    keyboard->timer = g_timeout_add_full(DEADLINE_PRIORITY, milliseconds, on_deadline, keyboard, NULL);
}

static gboolean on_deadline(gpointer data) {
    Keyboard *keyboard = data;
    keyboard->timer = 0;

    const Choice *choice = keys_take_answer(&keyboard->keys, g_get_monotonic_time());
    if (choice)
        keyboard->on_answer(choice, keyboard->data);
    else
        set_timer(keyboard);

    return G_SOURCE_REMOVE;
}

void keyboard_show(Keyboard *keyboard, const Request *request) {
    keys_show(&keyboard->keys, request, g_get_monotonic_time());
    set_timer(keyboard);
}

void keyboard_hide(Keyboard *keyboard) {
    keys_hide(&keyboard->keys);
    set_timer(keyboard);
}

bool keyboard_feed(Keyboard *keyboard, const char *bytes, size_t size) {
    KeysState before = keyboard->keys.state;
    guint steps_before = keyboard->keys.steps;
    keys_feed(&keyboard->keys, bytes, size, g_get_monotonic_time());
    set_timer(keyboard);

    return keyboard->keys.state != before || before == KEYS_WRITING || keyboard->keys.steps != steps_before;
}
