#include "ui/terminal/keys.h"

#include "ui/terminal/input.h"

static void enter(Keys *keys, KeysState state, const Choice *choice, gint64 deadline) {
    keys->state = state;
    keys->choice = choice;
    keys->deadline = deadline;
    if (state == KEYS_CHOOSING)
        keys->note[0] = '\0';
}

void keys_show(Keys *keys, const Request *request, gint64 now) {
    keys_hide(keys);

    keys->request = request;
    keys->steps = 0;
    keys->shown_at = now;
    keys->quiet_since = now;
    enter(keys, KEYS_CHOOSING, NULL, 0);
}

void keys_hide(Keys *keys) {
    /* A key that never became an answer may have been the first letter of a line. */
    if (keys->choice || (keys->state == KEYS_CHOOSING && keys->steps > 0))
        keys->is_mid_line = true;

    keys->request = NULL;
    enter(keys, KEYS_NO_PROMPT, NULL, 0);
}

/*
 * No pause is long enough to tell a choice from the next letter of a slow typist, or from a word of one letter. So
 * while a line is unfinished, silence confirms nothing. A Tab may have begun one. Escape is no letter, and what it
 * denies can be asked again.
 */
static void choose(Keys *keys, const Choice *choice, InputKind input, gint64 now) {
    if (input == INPUT_ESCAPE)
        enter(keys, KEYS_CONFIRMED, choice, now + KEYS_PAUSE);
    else if (keys->is_mid_line || keys->steps > 0 || choice_needs_confirmation(choice, keys->request))
        enter(keys, KEYS_CONFIRMING, choice, 0);
    else
        enter(keys, KEYS_COUNTING_DOWN, choice, now + KEYS_COUNTDOWN);
}

/* Each of these returns false for input that means nothing to the prompt. */
static bool feed_choice(Keys *keys, char key, InputKind input, gint64 now) {
    const Choice *choice = choice_for_key(key, keys->request);
    if (!choice)
        return false;

    choose(keys, choice, input, now);
    return true;
}

static bool feed_confirmation(Keys *keys, InputKind input, bool follows_pause, gint64 now) {
    if (input == INPUT_ESCAPE) {
        enter(keys, KEYS_CHOOSING, NULL, 0);
        return true;
    }
    if (input != INPUT_CONFIRM)
        return false;

    /* A Ctrl-Y that comes before the question could be read leaves the question standing. */
    if (follows_pause)
        enter(keys, KEYS_CONFIRMED, keys->choice, now + KEYS_PAUSE);
    return true;
}

static void feed_note(Keys *keys, const char *bytes, size_t size, InputKind input, gint64 now) {
    if (input == INPUT_ESCAPE) {
        enter(keys, KEYS_CHOOSING, NULL, 0);
        return;
    }

    input_edit_line(bytes, size, keys->note, sizeof keys->note);
    keys->is_mid_line = input != INPUT_LINE_END;
    if (bytes[size - 1] == '\r' || bytes[size - 1] == '\n')
        enter(keys, KEYS_CONFIRMED, keys->choice, now);
}

static bool can_open_note(const Keys *keys) {
    return keys->state != KEYS_NO_PROMPT && keys->state != KEYS_CONFIRMED && request_hears_note(keys->request);
}

/* A Tab in the midst of typing was meant for something else. */
static bool is_step(const Keys *keys, const char *bytes, size_t size, bool follows_pause) {
    if (keys->state != KEYS_CHOOSING || size != 1 || bytes[0] != '\t')
        return false;
    if (!follows_pause && (keys->steps == 0 || keys->is_mid_line))
        return false;
    return choice_can_step(keys->request);
}

static void feed_typing(Keys *keys, InputKind input, gint64 now) {
    /*
     * A paste at a prompt is discarded, and nobody goes on with a pasted word letter by letter, so it begins no line.
     * What comes just as the prompt appears is different: it may be typing that the terminal had kept back.
     */
    bool is_stray_paste = input == INPUT_PASTE && keys->state == KEYS_CHOOSING && now - keys->shown_at >= KEYS_PAUSE;
    if (!is_stray_paste)
        keys->is_mid_line = input != INPUT_LINE_END;

    if (keys->state != KEYS_NO_PROMPT)
        enter(keys, KEYS_CHOOSING, NULL, 0);
}

void keys_feed(Keys *keys, const char *bytes, size_t size, gint64 now) {
    bool follows_pause = now - keys->quiet_since >= KEYS_PAUSE;
    keys->quiet_since = now;

    /* A run can provoke reports, so they neither choose, nor take a choice back, nor end a line. */
    InputKind input = input_classify(bytes, size);
    if (input == INPUT_REPORTS)
        return;

    if (keys->state == KEYS_WRITING) {
        feed_note(keys, bytes, size, input, now);
        return;
    }
    if (input == INPUT_NOTE && follows_pause && can_open_note(keys)) {
        enter(keys, KEYS_WRITING, choice_for_key('n', keys->request), 0);
        return;
    }

    if (is_step(keys, bytes, size, follows_pause)) {
        keys->steps++;
        return;
    }

    bool is_used = false;
    if (keys->state == KEYS_CHOOSING && size == 1 && follows_pause)
        is_used = feed_choice(keys, bytes[0], input, now);
    else if (keys->state == KEYS_COUNTING_DOWN || keys->state == KEYS_CONFIRMING)
        is_used = feed_confirmation(keys, input, follows_pause, now);

    if (!is_used)
        feed_typing(keys, input, now);
}

const Choice *keys_take_answer(Keys *keys, gint64 now) {
    if (keys->deadline == 0 || now < keys->deadline)
        return NULL;

    const Choice *answer = g_steal_pointer(&keys->choice);
    keys_hide(keys);
    return answer;
}
