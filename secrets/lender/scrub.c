#include "secrets/lender/scrub.h"

#include <string.h>

#define TOKEN_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-._~+/=%"

typedef struct {
    char *real;
    char *replacement;
    size_t length;
} Swap;

struct Scrubber {
    GArray *swaps; /* the longest first, since it may hold a shorter one */
    size_t longest;
    bool has_free_text; /* Some value is no token, but may have any printable character. */
};

static void swap_clear(gpointer data) {
    Swap *swap = data;
    explicit_bzero(swap->real, swap->length);
    g_free(swap->real);
    g_free(swap->replacement);
}

Scrubber *scrubber_new(void) {
    Scrubber *scrubber = g_new0(Scrubber, 1);
    scrubber->swaps = g_array_new(FALSE, FALSE, sizeof(Swap));
    g_array_set_clear_func(scrubber->swaps, swap_clear);
    return scrubber;
}

void scrubber_free(Scrubber *scrubber) {
    g_array_unref(scrubber->swaps);
    g_free(scrubber);
}

void scrubber_add(Scrubber *scrubber, const char *real, const char *stand_in) {
    size_t length = strlen(real);
    if (length == 0)
        return;

    guint place = 0;
    for (; place < scrubber->swaps->len; place++) {
        const Swap *other = &g_array_index(scrubber->swaps, Swap, place);
        if (g_str_equal(other->real, real))
            return;
        if (other->length < length)
            break;
    }

    Swap swap = {g_strdup(real), g_strnfill(length, 'x'), length};
    memcpy(swap.replacement, stand_in, MIN(length, strlen(stand_in)));
    g_array_insert_val(scrubber->swaps, place, swap);

    scrubber->longest = MAX(scrubber->longest, length);
    if (real[strspn(real, TOKEN_CHARACTERS)])
        scrubber->has_free_text = true;
}

void scrubber_apply(const Scrubber *scrubber, char *bytes, size_t size) {
    for (guint i = 0; i < scrubber->swaps->len; i++) {
        const Swap *swap = &g_array_index(scrubber->swaps, Swap, i);
        char *found = memmem(bytes, size, swap->real, swap->length);
        while (found) {
            memcpy(found, swap->replacement, swap->length);
            char *rest = found + swap->length;
            found = memmem(rest, bytes + size - rest, swap->real, swap->length);
        }
    }
}

static bool could_be_in_value(const Scrubber *scrubber, char byte) {
    if (g_ascii_iscntrl(byte))
        return false;
    return scrubber->has_free_text || strchr(TOKEN_CHARACTERS, byte);
}

/*
 * This must not compare the bytes with a value. A run that had the host send its guesses would see from what was held
 * back which of them is the value's start.
 */
size_t scrubber_undecided(const Scrubber *scrubber, const char *bytes, size_t size) {
    size_t count = 0;
    while (count < size && count + 1 < scrubber->longest && could_be_in_value(scrubber, bytes[size - count - 1]))
        count++;
    return count;
}
