#include "ui/cli/undo/history.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "protocol/wording/words.h"

#include <string.h>

char *history_here(void) {
    g_autofree char *cwd = getcwd(NULL, 0);
    const char *remembered = g_getenv("PWD");
    return path_canonical(cwd ?: remembered && remembered[0] == '/' ? remembered : "/", NULL);
}

Shelf *history_find(const char *id, GError **error) {
    if (id)
        return shelf_open(id, error);
    g_autofree char *here = history_here();
    g_autofree char *project = project_find(here, places_home());
    g_autoptr(GPtrArray) all = shelf_list();
    g_autoptr(Shelf) latest = NULL;
    for (guint i = 0; i < all->len && !latest; i++) {
        const Shelf *shelf = all->pdata[i];
        /* The run may have removed the .git that made its folder the project. */
        bool is_here = shelf->project ? project && path_within(here, shelf->project) &&
                                            (path_within(shelf->project, project) || g_str_equal(project, here))
                                      : !project;
        if (is_here && !shelf->undoes)
            latest = g_ptr_array_steal_index(all, i);
    }
    /* That run may be the one that is meant, and an earlier one must not be undone in its place. */
    g_autofree char *blank = shelf_find_blank(latest ? latest->started : g_get_real_time() - G_TIME_SPAN_DAY);
    if (blank)
        (void)fail(error, "run %s could not save or list its changes, since the disk was full%s%s", blank,
                   latest ? "; to use the latest run that could, name it: " : "", latest ? latest->id : "");
    else if (!latest)
        (void)fail(error, "no run has saved changes in %s; name a run from askfirst log", project ?: here);
    return blank ? NULL : g_steal_pointer(&latest);
}

const char *history_brief(const Shelf *shelf, const char *path) {
    if (!shelf->project || !path_within(path, shelf->project))
        return path;
    return path[strlen(shelf->project)] ? path + strlen(shelf->project) + 1 : ".";
}

bool history_warn_incomplete(const Shelf *shelf) {
    bool incomplete = shelf_is_incomplete(shelf);
    if (incomplete)
        words_say("run %s made further changes that could not be saved or listed, since the disk was full", shelf->id);
    return incomplete;
}
