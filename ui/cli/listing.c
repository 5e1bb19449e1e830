#include "ui/cli/listing.h"

#include "protocol/wording/words.h"

#include <float.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum {
    COLUMN_GAP = 2,
    MAX_COLUMN_WIDTH = 60, /* A longer cell shifts its own row, not the whole table. */
};

struct Listing {
    const Column *columns;
    bool json;

    /* A table has only the columns with a heading. */
    guint table_columns;
    int *widths;
    GPtrArray *rows; /* of GStrv: the cells that wait to be printed, headings first */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static bool is_number(GVariant *value) {
    return value && g_variant_is_of_type(value, G_VARIANT_TYPE_INT64);
}

static bool is_fraction(GVariant *value) {
    return value && g_variant_is_of_type(value, G_VARIANT_TYPE_DOUBLE);
}

/* NULL unless the value is text or a path. */
static const char *text_of(GVariant *value) {
    if (!value)
        return NULL;
    if (g_variant_is_of_type(value, G_VARIANT_TYPE_STRING))
        return g_variant_get_string(value, NULL);
    if (g_variant_is_of_type(value, G_VARIANT_TYPE_BYTESTRING))
        return g_variant_get_bytestring(value);
    return NULL;
}

/* NULL outside the years 1 to 9999, as for the two functions below. */
static GDateTime *utc_time(gint64 microseconds) {
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    return g_date_time_add(epoch, microseconds);
}

static char *format_rfc3339(gint64 microseconds) {
    g_autoptr(GDateTime) utc = utc_time(microseconds);
    if (!utc)
        return NULL;
    return g_date_time_format(utc, "%FT%T.%fZ");
}

static char *format_local_time(gint64 microseconds) {
    static GTimeZone *zone; /* Finding it for each row would slow a long listing. */
    if (!zone)
        zone = g_time_zone_new_local();

    g_autoptr(GDateTime) utc = utc_time(microseconds);
    if (!utc)
        return NULL;

    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    if (!local)
        return format_rfc3339(microseconds);
    return g_date_time_format(local, "%F %T");
}

/* A path need not be UTF-8, and JSON must be. Then KEY is a likeness, and KEY_base64 has the exact bytes. */
static void set_json_text(json_t *object, const char *key, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(object, key, json_string(valid));
    if (g_str_equal(valid, text))
        return;

    g_autofree char *exact_key = g_strconcat(key, "_base64", NULL);
    g_autofree char *exact = g_base64_encode((const guchar *)text, strlen(text));
    json_object_set_new(object, exact_key, json_string(exact));
}

static json_t *number_as_json(const Column *column, gint64 number) {
    g_autofree char *time = column->is_time ? format_rfc3339(number) : NULL;
    if (time)
        return json_string(time);
    return json_integer(number);
}

static json_t *list_as_json(GVariant *list) {
    json_t *array = json_array();
    g_autofree const char **items = g_variant_get_bytestring_array(list, NULL);
    for (const char **item = items; *item; item++) {
        g_autofree char *valid = g_utf8_make_valid(*item, -1);
        json_array_append_new(array, json_string(valid));
    }
    return array;
}

static bool is_list(GVariant *value) {
    return value && g_variant_is_of_type(value, G_VARIANT_TYPE_BYTESTRING_ARRAY);
}

static void print_json(const Column *columns, GVariantDict *record) {
    g_autoptr(json_t) object = json_object();
    for (const Column *column = columns; column->key; column++) {
        if (column->is_table_only)
            continue;

        g_autoptr(GVariant) value = g_variant_dict_lookup_value(record, column->key, NULL);
        const char *text = text_of(value);
        if (text)
            set_json_text(object, column->key, text);
        else if (is_number(value))
            json_object_set_new(object, column->key, number_as_json(column, g_variant_get_int64(value)));
        else if (is_fraction(value))
            json_object_set_new(object, column->key, json_real(g_variant_get_double(value)));
        else if (is_list(value))
            json_object_set_new(object, column->key, list_as_json(value));
        else
            json_object_set_new(object, column->key, json_null());
    }

    /* Escaped, a run's text cannot steer the terminal. */
    json_dumpf(object, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DBL_DIG));
    putchar('\n');
}

static char *number_as_cell(const Column *column, gint64 number) {
    char *time = column->is_time ? format_local_time(number) : NULL;
    if (time)
        return time;
    return g_strdup_printf("%" G_GINT64_FORMAT, number);
}

static char *list_as_cell(GVariant *value) {
    g_auto(GStrv) items = g_variant_dup_bytestring_array(value, NULL);
    g_autofree char *joined = g_strjoinv(" ", items);
    return words_visible(joined);
}

static char *cell_text(const Column *column, GVariantDict *record) {
    g_autoptr(GVariant) value = g_variant_dict_lookup_value(record, column->key, NULL);
    if (!value && column->fallback)
        value = g_variant_dict_lookup_value(record, column->fallback, NULL);

    const char *text = text_of(value);
    if (text)
        return words_visible(text);
    if (is_number(value))
        return number_as_cell(column, g_variant_get_int64(value));
    if (is_list(value) && g_variant_n_children(value) > 0)
        return list_as_cell(value);
    return g_strdup(column->absent ? column->absent : "-");
}

/* Without a record, adds the headings. */
static void add_row(Listing *listing, GVariantDict *record) {
    GStrv cells = g_new0(char *, listing->table_columns + 1);
    guint filled = 0;
    for (const Column *column = listing->columns; column->key; column++) {
        if (!column->heading)
            continue;
        cells[filled] = record ? cell_text(column, record) : g_strdup(column->heading);
        filled++;
    }
    g_ptr_array_add(listing->rows, cells);
}

Listing *listing_new(const Column *columns, bool json) {
    Listing *listing = g_new0(Listing, 1);
    listing->columns = columns;
    listing->json = json;

    for (const Column *column = columns; column->key; column++)
        if (column->heading)
            listing->table_columns++;
    listing->widths = g_new0(int, listing->table_columns);
    listing->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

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
    g_autoptr(GVariant) owned = g_variant_ref_sink(record);

    /* A GVariantDict is a hash table, whereas each lookup in the record itself would search it from its start. */
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(owned);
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
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iszerowidth(character))
            continue;
        width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

static void widen_columns(Listing *listing, char **cells) {
    for (guint i = 0; i < listing->table_columns; i++) {
        int width = screen_width(cells[i]);
        if (width <= MAX_COLUMN_WIDTH)
            listing->widths[i] = MAX(listing->widths[i], width);
    }
}

static void print_row(const Listing *listing, char **cells) {
    guint last = listing->table_columns - 1;
    while (last > 0 && !cells[last][0])
        last--;

    for (guint i = 0; i < last; i++) {
        int padding = listing->widths[i] - screen_width(cells[i]);
        printf("%s%*s", cells[i], MAX(padding, 0) + COLUMN_GAP, "");
    }
    puts(cells[last]);
}

void listing_end(Listing *listing) {
    GPtrArray *rows = listing->rows;
    for (guint i = 0; i < rows->len; i++)
        widen_columns(listing, g_ptr_array_index(rows, i));
    for (guint i = 0; i < rows->len; i++)
        print_row(listing, g_ptr_array_index(rows, i));

    g_ptr_array_set_size(rows, 0);
}

void listing_print(const Column *columns, bool json, GVariant *records) {
    g_autoptr(Listing) listing = listing_new(columns, json);
    listing_add_all(listing, records);
    listing_end(listing);
}
