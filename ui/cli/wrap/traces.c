#include "ui/cli/wrap/traces.h"

#include "base/disk.h"
#include "base/places.h"
#include "base/tree.h"
#include "policy/config/wrappers.h"
#include "protocol/wording/words.h"
#include "ui/cli/wrap/line.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The number in its name is the format's version. It holds the text form of an array of TRACE_TYPE, oldest first. */
#define RECORD "traces.1"
#define TRACE_TYPE "(uayay)"

/* These numbers are stored. */
typedef enum {
    TRACE_FOLDER = 0,
    TRACE_FILE = 1,
    TRACE_LINE = 2,
    TRACE_LINE_AFTER_BREAK = 3, /* the file's last line had no line break, so that was added too */
} TraceKind;

struct Traces {
    int lock;
    GPtrArray *all; /* of GVariant: the kind, the path and the line */
};

static bool load(Traces *traces, GError **error) {
    g_autofree char *record = wrappers_path(RECORD, NULL);
    if (access(record, F_OK) < 0)
        return true;

    g_autofree char *text = NULL;
    if (!g_file_get_contents(record, &text, NULL, error))
        return false;

    g_autoptr(GVariant) list = g_variant_parse(G_VARIANT_TYPE("a" TRACE_TYPE), text, NULL, NULL, NULL);
    if (!list)
        return fail(error, "%s is damaged; remove it, and askfirst's line in your shells' start-up files", record);

    for (gsize i = 0; i < g_variant_n_children(list); i++)
        g_ptr_array_add(traces->all, g_variant_get_child_value(list, i));
    return true;
}

static bool save(const Traces *traces, GError **error) {
    GVariant *const *each = (GVariant *const *)traces->all->pdata;
    g_autoptr(GVariant) list = g_variant_new_array(G_VARIANT_TYPE(TRACE_TYPE), each, traces->all->len);
    g_autofree char *text = g_variant_print(list, FALSE);
    g_autofree char *record = wrappers_path(RECORD, NULL);
    return g_file_set_contents(record, text, -1, error);
}

Traces *traces_open(GError **error) {
    g_autoptr(Traces) traces = g_new0(Traces, 1);
    traces->all = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);

    /* The lock is on home, since a file for it would be one more trace. Some network file systems have no locks. */
    traces->lock = open(places_home(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (traces->lock >= 0)
        flock(traces->lock, LOCK_EX);

    if (!load(traces, error))
        return NULL;
    return g_steal_pointer(&traces);
}

void traces_free(Traces *traces) {
    fd_clear(&traces->lock);
    g_ptr_array_unref(traces->all);
    g_free(traces);
}

static void note(Traces *traces, TraceKind kind, const char *path, const char *line) {
    GVariant *trace = g_variant_new("(u^ay^ay)", kind, path, line);
    g_ptr_array_add(traces->all, g_variant_ref_sink(trace));
}

static bool make_folder(Traces *traces, const char *folder, GError **error) {
    g_auto(GStrv) names = g_strsplit(folder + 1, "/", -1);
    g_autoptr(GString) path = g_string_new("");
    for (char **name = names; *name; name++) {
        g_string_append_printf(path, "/%s", *name);
        if (path_is_directory(path->str))
            continue;

        if (mkdir(path->str, 0755) < 0)
            return fail_errno(error, "cannot make %s", path->str);
        note(traces, TRACE_FOLDER, path->str, "");
    }
    return true;
}

bool traces_make_own_folder(Traces *traces, GError **error) {
    g_autofree char *scripts = wrappers_path(WRAPPERS_SCRIPTS, NULL);
    g_autofree char *found = wrappers_path(WRAPPERS_FOUND, NULL);
    if (!make_folder(traces, scripts, error))
        return false;
    if (!make_folder(traces, found, error))
        return false;
    return save(traces, error);
}

/* Where the path is a symlink that leads nowhere yet, its target is made. */
static bool make_file(Traces *traces, const char *path, GError **error) {
    g_autofree char *target = path_canonical(path, NULL);
    g_autofree char *folder = g_path_get_dirname(target);
    if (!make_folder(traces, folder, error))
        return false;

    if (mknod(target, S_IFREG | 0644, 0) < 0)
        return fail_errno(error, "cannot make %s", path);
    note(traces, TRACE_FILE, target, "");
    return true;
}

typedef struct {
    Traces *traces;
    const char *path;
    const char *line;
} Addition;

/* A line is written down before it is added, so that unwrap finds it even if wrap is killed in between. */
static bool note_line(bool adds_break, void *data, GError **error) {
    const Addition *addition = data;
    note(addition->traces, adds_break ? TRACE_LINE_AFTER_BREAK : TRACE_LINE, addition->path, addition->line);
    return save(addition->traces, error);
}

static bool add_line(Traces *traces, const char *path, const char *line, GError **error) {
    if (access(path, F_OK) < 0 && !make_file(traces, path, error))
        return false;

    guint count = traces->all->len;
    if (line_append(path, line, note_line, &(Addition){traces, path, line}, error))
        return true;

    g_ptr_array_set_size(traces->all, (int)count);
    return false;
}

bool traces_add_line(Traces *traces, const char *path, const char *line, GError **error) {
    if (add_line(traces, path, line, error))
        return true;

    /* Folders may have been made on the way. */
    save(traces, NULL);
    return false;
}

static bool is_empty_file(const char *path) {
    struct stat st;
    return lstat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_size == 0;
}

/* A file or folder that the user has put something into since is theirs now, and stays. */
static bool take_back(GVariant *trace) {
    guint32 kind;
    const char *path;
    const char *line;
    g_variant_get(trace, "(u^&ay^&ay)", &kind, &path, &line);

    if (kind == TRACE_FOLDER) {
        rmdir(path);
        return true;
    }
    if (kind == TRACE_FILE) {
        if (is_empty_file(path))
            unlink(path);
        return true;
    }

    g_autoptr(GError) error = NULL;
    if (line_remove(path, line, kind == TRACE_LINE_AFTER_BREAK, &error))
        return true;

    words_say("%s; this line in it does nothing now, and you can remove it: %s", error->message, line);
    return false;
}

/* Those that lead to the wrappers' folder are empty only once that is gone. */
static void remove_empty_folders(const Traces *traces) {
    for (guint i = traces->all->len; i > 0; i--) {
        guint32 kind;
        g_variant_get_child(traces->all->pdata[i - 1], 0, "u", &kind);
        if (kind == TRACE_FOLDER)
            take_back(traces->all->pdata[i - 1]);
    }
}

bool traces_remove_all(Traces *traces) {
    bool is_clean = true;
    for (guint i = traces->all->len; i > 0; i--) {
        if (!take_back(traces->all->pdata[i - 1]))
            is_clean = false;
    }

    /* The record goes only now, so that an unwrap that is killed can be run again. */
    g_autofree char *folder = wrappers_path(NULL, NULL);
    tree_remove(AT_FDCWD, folder);
    if (access(folder, F_OK) == 0) {
        words_say("cannot remove %s; remove it yourself", folder);
        return false;
    }

    remove_empty_folders(traces);
    return is_clean;
}
