/* Runs the state machine of keys.h on the main loop, with the real clock. */
#pragma once

#include "ui/terminal/keys.h"

/* The owner fills in `on_answer` and `data`, and zeros the rest. */
typedef struct {
    Keys keys;
    guint timer;
    void (*on_answer)(const Choice *choice, void *data);
    void *data;
} Keyboard;

void keyboard_show(Keyboard *keyboard, const Request *request);
void keyboard_hide(Keyboard *keyboard);

/* Takes the bytes of one read. Returns whether the prompt has to be drawn again. */
bool keyboard_feed(Keyboard *keyboard, const char *bytes, size_t size);
