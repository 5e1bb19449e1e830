#include "policy/config/retention.h"

#include "base/places.h"
#include "policy/config/rulefile.h"

enum {
    DEFAULT_DAYS = 90,
    MOST_DAYS = 36500,
    DEFAULT_ENTRIES = 1000 * 1000,
    FEWEST_ENTRIES = 10,
};

static bool read_line(const RuleLine *line, void *data, GError **error) {
    Retention *retention = data;
    if (g_str_equal(line->section, "keep")) {
        if (g_str_equal(line->key, "days"))
            return g_ascii_string_to_signed(line->value, 10, 1, MOST_DAYS, &retention->days, error);
        if (g_str_equal(line->key, "entries"))
            return g_ascii_string_to_signed(line->value, 10, FEWEST_ENTRIES, G_MAXINT32, &retention->entries, error);
    }
    return fail(error, "unknown setting '%s'; use days or entries, under [keep]", line->key);
}

bool retention_read(Retention *retention, GError **error) {
    *retention = (Retention){.days = DEFAULT_DAYS, .entries = DEFAULT_ENTRIES};

    g_autofree char *directory = places_config_dir();
    g_autofree char *path = g_build_filename(directory, "log.conf", NULL);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return true;

    g_autofree char *text = rulefile_read(path, error);
    if (!text)
        return false;
    return rulefile_parse(path, text, read_line, retention, error);
}
