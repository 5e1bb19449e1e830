#include "ui/terminal/keys.h"

#include <string.h>

#define MS G_TIME_SPAN_MILLISECOND
#define LONG_PAUSE G_TIME_SPAN_HOUR
#define CTRL_Y "\031"
#define ESCAPE "\033"

enum { ROUNDS = 20000 };

static const Request file_request = {.kind = KIND_READ, .project = "/project", .target = "/notes", .path = "/notes/a"};

/* A user at a terminal, with a clock of its own. */
typedef struct {
    Keys keys;
    gint64 now;
    const Choice *answer; /* the last one, or NULL */
} User;

static void pause_for(User *user, gint64 span) {
    user->now += span;

    const Choice *answer = keys_take_answer(&user->keys, user->now);
    if (answer)
        user->answer = answer;
}

static void press(User *user, const char *bytes) {
    keys_feed(&user->keys, bytes, strlen(bytes), user->now);
}

/* The key of the answer that these reads give, each after `gap` and the last before a long pause; or 0. */
static int answer_to(const Request *request, const char *typed_before, gint64 gap, const char *const *reads) {
    User user = {0};
    press(&user, typed_before);
    keys_show(&user.keys, request, user.now);

    for (size_t i = 0; reads[i]; i++) {
        pause_for(&user, gap);
        press(&user, reads[i]);
    }
    pause_for(&user, LONG_PAUSE);

    return user.answer ? (guchar)user.answer->key : 0;
}

#define ANSWER(typed_before, gap, ...) answer_to(&file_request, typed_before, gap, (const char *[]){__VA_ARGS__, NULL})

static void test_note(void) {
    static const Request of_command = {.kind = KIND_READ, .project = "/project", .party = PARTY_COMMAND};
    User user = {0};
    keys_show(&user.keys, &of_command, user.now);

    /* However slowly it is typed, no key of a note is an answer. */
    const char *reads[] = {"\016", "y", CTRL_Y, "\025", "né", "\177", "\033[A", "\033[200~o\nway\033[201~", NULL};
    for (const char **read = reads; *read; read++) {
        pause_for(&user, LONG_PAUSE);
        press(&user, *read);
    }
    pause_for(&user, LONG_PAUSE);
    g_assert_null(user.answer);

    press(&user, "\r");
    pause_for(&user, 0);
    g_assert_cmpint(user.answer->verdict, ==, VERDICT_DENY);
    g_assert_cmpstr(g_strstrip(user.keys.note), ==, "no way");

    /* Where nobody would hear a note, none is taken. */
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "\016", "\r"), ==, 0);
}

static void test_deliberate_answers(void) {
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "y"), ==, 'y');
    g_assert_cmpint(ANSWER("ls\r", KEYS_PAUSE, "O"), ==, 'o');
    g_assert_cmpint(ANSWER("ls\003", KEYS_PAUSE, "n"), ==, 'n');
    g_assert_cmpint(ANSWER("fix it ", KEYS_PAUSE, ESCAPE), ==, '\033');
    g_assert_cmpint(ANSWER("fix it ", KEYS_PAUSE, "y", CTRL_Y), ==, 'y');
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "p", CTRL_Y), ==, 'p');
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "a", "\033[27;5;121~"), ==, 'a');
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "a", ESCAPE, "y"), ==, 'y');
}

static void test_key_needs_silence_on_both_sides(void) {
    g_assert_cmpint(ANSWER("", KEYS_PAUSE - 1, "y"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_COUNTDOWN - 1, "y", "e"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_COUNTDOWN - 1, "y", "\r"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "y\r"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "y", ESCAPE), ==, 0);
}

static void test_confirmation_needs_silence_on_both_sides(void) {
    User user = {0};
    keys_show(&user.keys, &file_request, user.now);
    pause_for(&user, KEYS_PAUSE);
    press(&user, "a");

    pause_for(&user, KEYS_PAUSE - 1);
    press(&user, CTRL_Y);
    pause_for(&user, LONG_PAUSE);
    g_assert_cmpint(user.keys.state, ==, KEYS_CONFIRMING);

    press(&user, CTRL_Y);
    pause_for(&user, KEYS_PAUSE - 1);
    press(&user, " ");
    pause_for(&user, LONG_PAUSE);
    g_assert_null(user.answer);
}

static void test_only_ctrl_y_confirms(void) {
    for (int byte = 1; byte <= G_MAXUINT8; byte++) {
        const char key[] = {(char)byte, '\0'};
        int expected = byte == CTRL_Y[0] ? 'a' : 0;
        g_assert_cmpint(ANSWER("", KEYS_PAUSE, "a", key), ==, expected);
    }
}

static void test_choice_does_not_pass_to_the_next_prompt(void) {
    User user = {0};
    keys_show(&user.keys, &file_request, user.now);
    pause_for(&user, KEYS_PAUSE);
    press(&user, "y");

    keys_show(&user.keys, &file_request, user.now);
    pause_for(&user, LONG_PAUSE);
    press(&user, "o");
    pause_for(&user, LONG_PAUSE);
    g_assert_null(user.answer);
}

static void test_only_offered_keys_answer(void) {
    const Request url = {.kind = KIND_URL, .project = "/project"};
    const Request outside_project = {.kind = KIND_READ};

    g_assert_cmpint(answer_to(&url, "", KEYS_PAUSE, (const char *[]){"y", NULL}), ==, 'y');
    g_assert_cmpint(answer_to(&url, "", KEYS_PAUSE, (const char *[]){"a", CTRL_Y, NULL}), ==, 0);
    g_assert_cmpint(answer_to(&outside_project, "", KEYS_PAUSE, (const char *[]){"p", CTRL_Y, NULL}), ==, 0);
}

static void test_reports_are_not_keys(void) {
    static const char *const reports[] = {"\033[I",          "\033[?1;2$y",      "\033[12;40R",
                                          "\033[<35;10;20M", "\033P>|y\r\033\\", "\033]11;y\n\a"};

    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        g_assert_cmpint(ANSWER("", KEYS_PAUSE, reports[i]), ==, 0);
        g_assert_cmpint(ANSWER("fix it ", KEYS_PAUSE, reports[i], "y"), ==, 0);
        g_assert_cmpint(ANSWER("", KEYS_PAUSE, reports[i], "y", reports[i]), ==, 'y');
    }

    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "\033[?1;2$", "y"), ==, 0);
    g_assert_cmpint(ANSWER("\033[A", KEYS_PAUSE, "y"), ==, 0);
}

static void test_pastes(void) {
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "yes, a paste"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "un perro ", "y"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "un perro", " ", "y"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "\033[200~a line\r\033[201~", "y"), ==, 0);
    g_assert_cmpint(ANSWER("make it read", KEYS_PAUSE, "y"), ==, 0);
    g_assert_cmpint(ANSWER("", KEYS_PAUSE, "a stray paste", "y"), ==, 'y');
}

/* A key repeats only after a delay, and then quickly. */
static void test_held_key(void) {
    for (gint64 delay = 100 * MS; delay <= 1500 * MS; delay += 100 * MS) {
        User user = {0};
        keys_show(&user.keys, &file_request, user.now);
        pause_for(&user, LONG_PAUSE);
        press(&user, "y");

        pause_for(&user, delay);
        for (int i = 0; i < 5; i++) {
            press(&user, "y");
            pause_for(&user, 30 * MS);
        }
        pause_for(&user, LONG_PAUSE);
        g_assert_null(user.answer);
    }
}

static gint64 random_gap(void) {
    static const gint64 gaps[] = {0, 30 * MS, 200 * MS, KEYS_PAUSE, 1500 * MS, KEYS_COUNTDOWN, LONG_PAUSE};
    return gaps[g_test_rand_int_range(0, G_N_ELEMENTS(gaps))];
}

static void type_random_line(User *user) {
    static const char *const keys[] = {"y", "o", "p",  "a",    "n", "Y",      "A",      "e",
                                       "s", " ", "\t", "\177", "é", "\033[D", "\033[O", "a paste "};
    int length = g_test_rand_int_range(1, 12);
    bool is_begun = false;

    for (int i = 0; i < length; i++) {
        if (g_test_rand_int_range(0, 4) == 0)
            keys_show(&user->keys, &file_request, user->now);
        pause_for(user, random_gap());

        const char *key = keys[g_test_rand_int_range(0, G_N_ELEMENTS(keys))];
        press(user, key);

        /* A lone y, o or n that begins a line, with a countdown of silence after it, is how one answers. */
        if (!is_begun && strchr("yYon", key[0])) {
            pause_for(user, g_test_rand_int_range(0, KEYS_COUNTDOWN));
            press(user, keys[g_test_rand_int_range(0, 10)]);
        }
        if (!g_str_equal(key, "\033[O"))
            is_begun = true;
    }

    pause_for(user, random_gap());
    press(user, "\r");
}

/* Prompts come at any moment, the gaps have any length, and the text is mostly made of the prompt's own keys. */
static void test_typing_never_answers(void) {
    for (int round = 0; round < ROUNDS; round++) {
        User user = {0};
        for (int line = 0; line < 3; line++)
            type_random_line(&user);

        pause_for(&user, LONG_PAUSE);
        g_assert_null(user.answer);
    }
}

/* With no exception at all, an answer that outlasts the run comes only from its own key and then Ctrl-Y. */
static void test_lasting_answer_needs_confirmation(void) {
    static const char *const keys[] = {"a", "p", "y", "\r", " ", "\t", ESCAPE, CTRL_Y};
    int lasting = 0;

    for (int round = 0; round < ROUNDS; round++) {
        User user = {0};
        const char *last_key = "";
        const char *last_other_key = "";
        keys_show(&user.keys, &file_request, user.now);

        while (!user.answer) {
            last_key = keys[g_test_rand_int_range(0, G_N_ELEMENTS(keys))];
            if (!g_str_equal(last_key, CTRL_Y))
                last_other_key = last_key;
            press(&user, last_key);
            pause_for(&user, random_gap());
        }
        if (user.answer->scope < SCOPE_PROJECT)
            continue;

        g_assert_cmpstr(last_key, ==, CTRL_Y);
        g_assert_true(last_other_key[0] == user.answer->key);
        lasting++;
    }
    g_assert_cmpint(lasting, >, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/keys/deliberate-answers", test_deliberate_answers);
    g_test_add_func("/keys/note", test_note);
    g_test_add_func("/keys/key-needs-silence", test_key_needs_silence_on_both_sides);
    g_test_add_func("/keys/confirmation-needs-silence", test_confirmation_needs_silence_on_both_sides);
    g_test_add_func("/keys/only-ctrl-y-confirms", test_only_ctrl_y_confirms);
    g_test_add_func("/keys/next-prompt", test_choice_does_not_pass_to_the_next_prompt);
    g_test_add_func("/keys/only-offered-keys", test_only_offered_keys_answer);
    g_test_add_func("/keys/reports", test_reports_are_not_keys);
    g_test_add_func("/keys/pastes", test_pastes);
    g_test_add_func("/keys/held-key", test_held_key);
    g_test_add_func("/keys/typing-never-answers", test_typing_never_answers);
    g_test_add_func("/keys/lasting-answer", test_lasting_answer_needs_confirmation);
    return g_test_run();
}
