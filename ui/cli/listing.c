#include "ui/cli/listing.h"

#include "protocol/wording/words.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum { GAP = 2, MAX_WIDTH = 60 /* A longer cell shifts its own row, not the whole table. */ };

struct Listing {
    const Column *columns;
    bool json;
    GPtrArray *rows; /* of GStrv: the cells of a table that wait to be printed, headings first */
    guint count;     /* of the table's columns */
    int *widths;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static char *time_text(gint64 microseconds, bool json) {
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) utc = g_date_time_add(epoch, microseconds);
    static GTimeZone *zone;
    zone = zone ?: g_time_zone_new_local();
    g_autoptr(GDateTime) local = utc && !json ? g_date_time_to_timezone(utc, zone) : NULL;
    if (local)
        return g_date_time_format(local, "%F %T");
    return utc ? g_date_time_format(utc, "%FT%T.%fZ") : NULL;
}

/* A path need not be UTF-8, and JSON must be. Then KEY is a likeness, and KEY_base64 has the exact bytes. */
static void set_text(json_t *object, const char *key, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(object, key, json_string(valid));
    if (!g_str_equal(valid, text)) {
        g_autofree char *exact_key = g_strconcat(key, "_base64", NULL);
        g_autofree char *exact = g_base64_encode((const guchar *)text, strlen(text));
        json_object_set_new(object, exact_key, json_string(exact));
    }
}

static const char *text_of(GVariant *value) {
    if (value && g_variant_is_of_type(value, G_VARIANT_TYPE_STRING))
        return g_variant_get_string(value, NULL);
    return value && g_variant_is_of_type(value, G_VARIANT_TYPE_BYTESTRING) ? g_variant_get_bytestring(value) : NULL;
}

static void print_json(const Column *columns, GVariantDict *record) {
    g_autoptr(json_t) object = json_object();
    for (const Column *column = columns; column->key; column++) {
        g_autoptr(GVariant) value = g_variant_dict_lookup_value(record, column->key, NULL);
        bool is_number = value && g_variant_is_of_type(value, G_VARIANT_TYPE_INT64);
        gint64 number = is_number ? g_variant_get_int64(value) : 0;
        g_autofree char *time = is_number && column->is_time ? time_text(number, true) : NULL;
        const char *text = time ?: text_of(value);
        if (text)
            set_text(object, column->key, text);
        else
            json_object_set_new(object, column->key, is_number ? json_integer(number) : json_null());
    }
    json_dumpf(object, stdout, JSON_ENSURE_ASCII); /* Escaped, a run's text cannot steer the terminal. */
    putchar('\n');
}

static char *cell_text(const Column *column, GVariantDict *record) {
    g_autoptr(GVariant) value = g_variant_dict_lookup_value(record, column->key, NULL);
    if (!value && column->fallback)
        value = g_variant_dict_lookup_value(record, column->fallback, NULL);
    if (!value || !g_variant_is_of_type(value, G_VARIANT_TYPE_INT64))
        return words_visible(text_of(value) ?: column->absent ?: "-");
    gint64 number = g_variant_get_int64(value);
    return (column->is_time ? time_text(number, false) : NULL) ?: g_strdup_printf("%" G_GINT64_FORMAT, number);
}

/* Without a record, adds the headings. */
static void add_row(Listing *listing, GVariantDict *record) {
    GPtrArray *cells = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const Column *column = listing->columns; column->key; column++)
        if (column->heading)
            g_ptr_array_add(cells, record ? cell_text(column, record) : g_strdup(column->heading));
    g_ptr_array_add(listing->rows, g_ptr_array_free(cells, FALSE));
}

Listing *listing_new(const Column *columns, bool json) {
    Listing *listing = g_new0(Listing, 1);
    listing->columns = columns;
    listing->json = json;
    listing->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (const Column *column = columns; column->key; column++)
        listing->count += column->heading != NULL;
    listing->widths = g_new0(int, listing->count);
    if (!json)
        add_row(listing, NULL);
    return listing;
}

void listing_free(Listing *listing) {
    g_ptr_array_unref(listing->rows);
    g_free(listing->widths);
    g_free(listing);
}

void listing_add(Listing *listing, GVariant *record) {
    g_autoptr(GVariant) held = g_variant_ref_sink(record);
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(held); /* A lookup in the record itself would search it. */
    if (listing->json)
        print_json(listing->columns, &fields);
    else
        add_row(listing, &fields);
}

void listing_add_all(Listing *listing, GVariant *records) {
    for (gsize i = 0; i < g_variant_n_children(records); i++) {
        g_autoptr(GVariant) record = g_variant_get_child_value(records, i);
        listing_add(listing, record);
    }
}

static int screen_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

void listing_end(Listing *listing) {
    if (listing->json)
        return;
    char ***rows = (char ***)listing->rows->pdata;
    guint count = listing->count;
    int *widths = listing->widths;
    for (guint i = 0; i < listing->rows->len; i++) {
        for (guint j = 0; j < count; j++) {
            int width = screen_width(rows[i][j]);
            if (width > widths[j] && width <= MAX_WIDTH)
                widths[j] = width;
        }
    }
    for (guint i = 0; i < listing->rows->len; i++) {
        for (guint j = 0; j + 1 < count; j++) {
            int padding = widths[j] - screen_width(rows[i][j]);
            printf("%s%*s", rows[i][j], MAX(padding, 0) + GAP, "");
        }
        puts(rows[i][count - 1]);
    }
    g_ptr_array_set_size(listing->rows, 0);
}

void listing_print(const Column *columns, bool json, GVariant *records) {
    g_autoptr(Listing) listing = listing_new(columns, json);
    listing_add_all(listing, records);
    listing_end(listing);
}
