/* What the terminal sends while a prompt shows. Each read is a byte for the pause, one for its size, and that. */
#include "tests/fuzz/fuzz.h"
#include "ui/terminal/input.h"
#include "ui/terminal/keys.h"

#define TICK (20 * G_TIME_SPAN_MILLISECOND)

enum { HEAD_SIZE = 2, SIZE_MASK = 15 };

typedef struct {
    bool has_lone_key;
    bool has_confirmation;
} Typed;

/* An allow takes a key that came alone, and one that outlasts the run also takes Ctrl-Y. */
static void check_answer(const Choice *answer, const Typed *typed) {
    if (answer->verdict != VERDICT_ALLOW)
        return;

    g_assert_true(typed->has_lone_key);
    g_assert_true(typed->has_confirmation || answer->scope < SCOPE_PROJECT);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    const Request request = {.kind = KIND_READ, .target = "/a", .path = "/a/b/c", .party = PARTY_COMMAND};
    gint64 now = G_TIME_SPAN_HOUR;
    Typed typed = {0};
    Keys keys = {0};
    keys_show(&keys, &request, now);

    while (size > HEAD_SIZE) {
        gint64 pause = data[0] * TICK;
        now += pause;
        const Choice *answer = keys_take_answer(&keys, now);
        if (answer) {
            check_answer(answer, &typed);
            return 0;
        }

        size_t length = MIN((data[1] & SIZE_MASK) + 1U, size - HEAD_SIZE);
        g_autofree char *bytes = g_memdup2(data + HEAD_SIZE, length);
        typed.has_lone_key |= length == 1 && pause >= KEYS_PAUSE;
        typed.has_confirmation |= input_classify(bytes, length) == INPUT_CONFIRM;

        keys_feed(&keys, bytes, length, now);
        g_assert_null(strpbrk(keys.note, "\033\r\n"));
        data += HEAD_SIZE + length;
        size -= HEAD_SIZE + length;
    }
    return 0;
}
