#include "protocol/wording/known.h"

#include "base/disk.h"
#include "base/places.h"
#include "policy/config/rulefile.h"

#include <fnmatch.h>
#include <string.h>

/* A line of the file that says which targets its section is about. It has a pattern or a variable. */
typedef struct {
    Kind kind;
    char *pattern;
    char *variable; /* of the environment, which holds a socket's address */
    const Known *known;
} Selector;

typedef struct {
    GPtrArray *sections;  /* of Known */
    GPtrArray *selectors; /* in the file's order */
} Table;

/* Set once, and never changed after that, so readers need no lock. */
static Table *shared_table;

static void known_free(gpointer data) {
    Known *known = data;
    g_free(known->name);
    g_free(known->action);
    g_free(known->warning);
    g_free(known);
}

static void selector_free(gpointer data) {
    Selector *selector = data;
    g_free(selector->pattern);
    g_free(selector->variable);
    g_free(selector);
}

static void table_free(Table *table) {
    g_ptr_array_unref(table->selectors);
    g_ptr_array_unref(table->sections);
    g_free(table);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

static bool table_covers(Kind kind) {
    return kind == KIND_SOCKET || kind == KIND_DEVICE || kind == KIND_LISTEN;
}

static Known *ensure_section(Table *table, const char *name) {
    for (guint i = 0; i < table->sections->len; i++) {
        Known *known = table->sections->pdata[i];
        if (g_str_equal(known->name, name))
            return known;
    }

    Known *known = g_new0(Known, 1);
    known->name = g_strdup(name);
    g_ptr_array_add(table->sections, known);
    return known;
}

static Selector *add_selector(Table *table, const Known *known, Kind kind) {
    Selector *selector = g_new0(Selector, 1);
    selector->kind = kind;
    selector->known = known;
    g_ptr_array_add(table->selectors, selector);
    return selector;
}

static bool set_once(char **text, const RuleLine *line, GError **error) {
    if (*text)
        return fail(error, "[%s] already has the key '%s'", line->section, line->key);

    *text = g_strdup(line->value);
    return true;
}

/* An unknown key is an error, since it may be a warning that was misspelt. */
static bool read_line(const RuleLine *line, void *data, GError **error) {
    Table *table = data;
    Known *known = ensure_section(table, line->section);

    if (g_str_equal(line->key, "action"))
        return set_once(&known->action, line, error);
    if (g_str_equal(line->key, "warning"))
        return set_once(&known->warning, line, error);

    if (g_str_equal(line->key, "socket-variable")) {
        Selector *selector = add_selector(table, known, KIND_SOCKET);
        selector->variable = g_strdup(line->value);
        return true;
    }

    Kind kind;
    if (!kind_parse(line->key, &kind, NULL) || !table_covers(kind))
        return fail(error, "unknown key '%s'", line->key);

    Selector *selector = add_selector(table, known, kind);
    selector->pattern = g_strdup(line->value);
    return true;
}

static Table *table_read(GError **error) {
    g_autofree char *path = places_data("known.ini");
    g_autofree char *text = rulefile_read(path, error);
    if (!text)
        return NULL;

    g_autoptr(Table) table = g_new(Table, 1);
    table->sections = g_ptr_array_new_with_free_func(known_free);
    table->selectors = g_ptr_array_new_with_free_func(selector_free);
    if (!rulefile_parse(path, text, read_line, table, error))
        return NULL;

    if (table->selectors->len == 0) {
        (void)fail(error, "%s lists nothing", path);
        return NULL;
    }
    return g_steal_pointer(&table);
}

/* A failure is not remembered, since its cause may pass. Of two threads that read at once, the first to finish wins. */
static const Table *table_get(GError **error) {
    const Table *ready = g_atomic_pointer_get(&shared_table);
    if (ready)
        return ready;

    Table *table = table_read(error);
    if (!table)
        return NULL;

    if (!g_atomic_pointer_compare_and_exchange(&shared_table, NULL, table))
        table_free(table);
    return g_atomic_pointer_get(&shared_table);
}

/* Whether the pattern fits the target's last names. A `*` stays within a name, so no folder further up can mislead. */
static bool pattern_matches(const char *pattern, const char *target) {
    const char *names = target[0] == '@' ? target + 1 : target;

    while (fnmatch(pattern, names, FNM_PATHNAME) != 0) {
        const char *slash = strchr(names, '/');
        if (!slash)
            return false;
        names = slash + 1;
    }
    return true;
}

/* The target that an address stands for. Programs write PATH, unix:PATH, unix://PATH or, like tmux, PATH,MORE. */
static char *socket_of_address(const char *address) {
    if (g_str_has_prefix(address, "unix:"))
        address += strlen("unix:");

    g_autofree char *name = g_strndup(address, strcspn(address, ","));
    if (name[0] != '/')
        return g_steal_pointer(&name);
    return path_canonical(name, NULL);
}

static bool variable_names_socket(const char *variable, const char *target) {
    const char *address = g_getenv(variable);
    if (!address)
        return false;
    if (g_str_equal(address, target))
        return true;

    g_autofree char *socket = socket_of_address(address);
    return g_strcmp0(socket, target) == 0;
}

static bool selector_matches(const Selector *selector, Kind kind, const char *target) {
    if (selector->kind != kind)
        return false;
    if (selector->variable)
        return variable_names_socket(selector->variable, target);
    return pattern_matches(selector->pattern, target);
}

const Known *known_find(Kind kind, const char *target, GError **error) {
    if (!table_covers(kind))
        return NULL;

    const Table *table = table_get(error);
    if (!table)
        return NULL;

    for (guint i = 0; i < table->selectors->len; i++) {
        const Selector *selector = table->selectors->pdata[i];
        if (selector_matches(selector, kind, target))
            return selector->known;
    }
    return NULL;
}
