#include "secrets/mask/unmask.h"

#include <string.h>

/* A shorter stand-in could be there by chance, and so counts only under its own key. */
enum { SHORTEST_UNIQUE = 8 };

typedef struct {
    size_t start; /* in what was written */
    size_t length;
    Range real;
} Edit;

typedef struct {
    const View *old; /* the one whose turn it is */
    GBytes *written;
    GArray *edits;
} Unmasking;

/* What tells one stand-in or placeholder from the others. Editors drop the spaces that a placeholder ends in. */
static char *identity_of(GBytes *content, const Span *span) {
    g_autofree char *text = range_dup(range_trim(view_range(content, span)));
    if (span->type != SPAN_SECRET || span->length >= SHORTEST_UNIQUE)
        return g_steal_pointer(&text);
    return g_strconcat(span->key, "\n", text, NULL);
}

/* From each identity to the queue of the spans that have it. */
static GHashTable *index_spans(const View *view) {
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < view->spans->len; i++) {
        g_autofree char *identity = identity_of(view->masked, view->spans->pdata[i]);
        GQueue *same = g_hash_table_lookup(index, identity);
        if (!same) {
            same = g_queue_new();
            g_hash_table_insert(index, g_steal_pointer(&identity), same);
        }
        g_queue_push_tail(same, view->spans->pdata[i]);
    }
    return index;
}

static void add_edit(const Unmasking *unmasking, size_t start, size_t length, const Span *original) {
    Edit edit = {start, length, view_range(unmasking->old->real, original)};
    g_array_append_val(unmasking->edits, edit);
}

/* Short placeholders look alike, so they come back in their order. A stand-in may have been copied. */
static void restore_spans(const Unmasking *unmasking) {
    g_autoptr(GHashTable) index = index_spans(unmasking->old);
    g_autoptr(GPtrArray) spans = view_find_spans(unmasking->old->form, unmasking->written, NULL);

    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        g_autofree char *identity = identity_of(unmasking->written, span);
        GQueue *same = g_hash_table_lookup(index, identity);
        if (!same || g_queue_is_empty(same))
            continue;

        bool is_reusable = span->type == SPAN_SECRET && same->length == 1;
        add_edit(unmasking, span->start, span->length, is_reusable ? g_queue_peek_head(same) : g_queue_pop_head(same));
    }
}

static Range whole(GBytes *content) {
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    return bytes ? (Range){bytes, bytes + size} : range_of("");
}

static const char *find(Range text, Range wanted) {
    return memmem(text.start, range_length(text), wanted.start, range_length(wanted));
}

/* Many stand-ins begin alike, with a well-known prefix. So they are looked up by their last bytes. */
static gpointer key_of_ending(const char *end) {
    gpointer key;
    G_STATIC_ASSERT(sizeof key <= SHORTEST_UNIQUE);
    memcpy(&key, end - sizeof key, sizeof key);
    return key;
}

/* From each ending to an array of the spans whose stand-ins have it, are long enough, and differ. */
static GHashTable *index_endings(const View *view) {
    GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < view->spans->len; i++) {
        Span *span = view->spans->pdata[i];
        bool is_unique = span->type == SPAN_SECRET && span->length >= SHORTEST_UNIQUE;
        if (!is_unique || !g_hash_table_add(seen, identity_of(view->masked, span)))
            continue;

        gpointer key = key_of_ending(view_range(view->masked, span).end);
        if (!g_hash_table_contains(index, key))
            g_hash_table_insert(index, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(index, key), span);
    }
    return index;
}

static void restore_if_it_ends_at(const Unmasking *unmasking, const Span *original, size_t end) {
    if (original->length > end)
        return;

    size_t start = end - original->length;
    Range stand_in = view_range(unmasking->old->masked, original);
    if (memcmp(whole(unmasking->written).start + start, stand_in.start, original->length) == 0)
        add_edit(unmasking, start, original->length, original);
}

/*
 * A stand-in is not always a span where it has ended up: its line may have been commented out, or its value be one that
 * passes for harmless.
 */
static void restore_by_search(const Unmasking *unmasking) {
    g_autoptr(GHashTable) index = index_endings(unmasking->old);
    Range text = whole(unmasking->written);

    for (size_t end = SHORTEST_UNIQUE; end <= range_length(text); end++) {
        const GPtrArray *candidates = g_hash_table_lookup(index, key_of_ending(text.start + end));
        for (guint i = 0; candidates && i < candidates->len; i++)
            restore_if_it_ends_at(unmasking, candidates->pdata[i], end);
    }
}

static int earlier_and_longer_first(gconstpointer one_data, gconstpointer other_data) {
    const Edit *one = one_data;
    const Edit *other = other_data;
    if (one->start != other->start)
        return one->start < other->start ? -1 : 1;
    return (one->length < other->length) - (one->length > other->length);
}

/* Also gives what was written with the edited places taken out, as `rest`. */
static GBytes *apply_edits(const Unmasking *unmasking, GString *rest) {
    Range text = whole(unmasking->written);
    GString *result = g_string_new("");
    g_array_sort(unmasking->edits, earlier_and_longer_first);

    const char *done = text.start;
    for (guint i = 0; i < unmasking->edits->len; i++) {
        const Edit *edit = &g_array_index(unmasking->edits, Edit, i);
        const char *start = text.start + edit->start;
        if (start < done)
            continue;

        g_string_append_len(rest, done, start - done);
        g_string_append_len(result, done, start - done);
        g_string_append_len(result, edit->real.start, (gssize)range_length(edit->real));
        done = start + edit->length;
    }

    g_string_append_len(rest, done, text.end - done);
    g_string_append_len(result, done, text.end - done);
    return g_string_free_to_bytes(result);
}

/* A stand-in that an earlier write has left in the file is no loss. */
static bool loses_something(const View *old, GBytes *result, IsStandInFunc is_stand_in, void *data) {
    for (guint i = 0; i < old->spans->len; i++) {
        const Span *span = old->spans->pdata[i];
        if (!find(whole(result), view_range(old->real, span)) && !is_stand_in(span->value, data))
            return true;
    }
    return false;
}

static bool has_foreign_stand_in(const View *old, const GString *rest, IsStandInFunc is_stand_in, void *data) {
    g_autoptr(GBytes) content = g_bytes_new(rest->str, rest->len);
    g_autoptr(GPtrArray) spans = view_find_spans(old->form, content, NULL);

    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        Range range = range_trim(view_range(content, span));
        g_autofree char *text = range_dup(range);

        /* People write a bare "#" too. */
        if (span->type != SPAN_SECRET && placeholder_is(range) && !g_str_equal(text, "#"))
            return true;
        if (span->type == SPAN_SECRET && (is_stand_in(text, data) || is_stand_in(span->value, data)))
            return true;
    }
    return false;
}

GBytes *unmask(const GPtrArray *olds, GBytes *written, IsStandInFunc is_stand_in, void *data) {
    /* This holds even for stand-ins that are too short to be told apart. */
    for (guint i = 0; i < olds->len; i++) {
        const View *old = olds->pdata[i];
        if (g_bytes_equal(written, old->masked))
            return g_bytes_ref(old->real);
    }

    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(Edit));
    Unmasking unmasking = {NULL, written, edits};
    for (guint i = 0; i < olds->len; i++) {
        unmasking.old = olds->pdata[i];
        restore_spans(&unmasking);
        restore_by_search(&unmasking);
    }

    g_autoptr(GString) rest = g_string_new("");
    g_autoptr(GBytes) result = apply_edits(&unmasking, rest);
    for (guint i = 0; i < olds->len; i++) {
        const View *old = olds->pdata[i];
        /* The second check searches the text for each value, so it is left for the rare case. */
        if (has_foreign_stand_in(old, rest, is_stand_in, data) && loses_something(old, result, is_stand_in, data))
            return NULL;
    }
    return g_steal_pointer(&result);
}
