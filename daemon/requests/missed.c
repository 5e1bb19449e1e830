#include "daemon/requests/missed.h"

#include "daemon/requests/pending.h"
#include "daemon/requests/settlement.h"

enum { MAX_OF_RUN = 100, MAX_KEPT = 1000 };

#define KEPT_FOR G_TIME_SPAN_DAY

struct Missed {
    GPtrArray *all; /* of Miss, oldest first */
};

void miss_free(Miss *miss) {
    request_free(miss->request);
    run_info_free(miss->run);
    g_ptr_array_unref(miss->earlier_ids);
    g_ptr_array_unref(miss->denies);
    g_free(miss);
}

Missed *missed_new(void) {
    Missed *missed = g_new(Missed, 1);
    missed->all = g_ptr_array_new_with_free_func((GDestroyNotify)miss_free);
    return missed;
}

const GPtrArray *missed_all(Missed *missed) {
    gint64 oldest_kept = g_get_real_time() - KEPT_FOR;
    while (missed->all->len > 0) {
        const Miss *oldest = missed->all->pdata[0];
        if (oldest->ended >= oldest_kept)
            break;
        g_ptr_array_remove_index(missed->all, 0);
    }
    return missed->all;
}

static bool has_id(const Miss *miss, const char *id) {
    if (g_str_equal(miss->request->id, id))
        return true;
    return g_ptr_array_find_with_equal_func(miss->earlier_ids, id, g_str_equal, NULL);
}

Miss *missed_find(Missed *missed, const char *id) {
    const GPtrArray *all = missed_all(missed);
    for (guint i = 0; i < all->len; i++)
        if (has_id(all->pdata[i], id))
            return all->pdata[i];
    return NULL;
}

static bool is_of_run(const Miss *miss, const RunInfo *run) {
    return g_str_equal(miss->run->id, run->id);
}

Miss *missed_find_equal(Missed *missed, const Request *request, const RunInfo *run) {
    const GPtrArray *all = missed_all(missed);
    for (guint i = 0; i < all->len; i++) {
        Miss *miss = all->pdata[i];
        if (is_of_run(miss, run) && requests_are_equal(miss->request, request))
            return miss;
    }
    return NULL;
}

void missed_take(Missed *missed, Miss *miss) {
    guint index;
    if (g_ptr_array_find(missed->all, miss, &index))
        g_ptr_array_steal_index(missed->all, index);
}

void missed_put_back(Missed *missed, Miss *miss) {
    miss->ended = g_get_real_time();
    g_ptr_array_add(missed->all, miss);
}

/* A run that asks for a great deal pushes out its own oldest request, and not those of the others. */
static void make_room(Missed *missed, const RunInfo *run) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < missed->all->len; i++)
        if (is_of_run(missed->all->pdata[i], run))
            g_ptr_array_add(own, missed->all->pdata[i]);

    if (own->len >= MAX_OF_RUN)
        g_ptr_array_remove(missed->all, own->pdata[0]);
    else if (missed->all->len >= MAX_KEPT)
        g_ptr_array_remove_index(missed->all, 0);
}

static RunInfo *copy_run(const RunInfo *run) {
    RunInfo *copy = g_new0(RunInfo, 1);
    copy->id = g_strdup(run->id);
    copy->agent = g_strdup(run->agent);
    copy->project = g_strdup(run->project);
    copy->repository = g_strdup(run->repository);
    copy->secrets = g_strdupv(run->secrets);
    copy->has_commands = run->has_commands;
    copy->bus = g_strdup(run->bus);
    copy->display = g_strdupv(run->display);
    return copy;
}

Miss *missed_add(Missed *missed, const Request *request, const RunInfo *run, MissCause cause) {
    Miss *miss = g_new0(Miss, 1);
    miss->request = request_copy(request);
    miss->run = copy_run(run);
    miss->cause = cause;
    miss->ended = g_get_real_time();
    miss->denies = g_ptr_array_new_with_free_func(g_free);

    Miss *earlier = missed_find_equal(missed, request, run);
    if (earlier) {
        miss->earlier_ids = g_ptr_array_ref(earlier->earlier_ids);
        g_ptr_array_add(miss->earlier_ids, g_strdup(earlier->request->id));
        g_ptr_array_remove(missed->all, earlier);
    } else {
        miss->earlier_ids = g_ptr_array_new_with_free_func(g_free);
        make_room(missed, run);
    }

    g_ptr_array_add(missed->all, miss);
    return miss;
}

static GVariant *miss_to_variant(const Miss *miss) {
    static const char *const outcomes[] = {
        [MISS_TIMEOUT] = "timeout",
        [MISS_NOBODY] = "nobody",
        [MISS_DENIED] = "denied",
    };

    g_autoptr(GVariant) request = g_variant_ref_sink(request_to_variant(miss->request));
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(request);
    g_variant_dict_remove(&fields, "expires");
    g_variant_dict_insert(&fields, "outcome", "s", outcomes[miss->cause]);
    g_variant_dict_insert(&fields, "ended", "x", miss->ended);
    g_variant_dict_insert(&fields, "run_state", "s", miss->run_has_ended ? "ended" : "live");
    return g_variant_dict_end(&fields);
}

GVariant *missed_list(Missed *missed) {
    const GPtrArray *all = missed_all(missed);
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (guint i = 0; i < all->len; i++)
        g_variant_builder_add_value(&list, miss_to_variant(all->pdata[i]));
    return g_variant_builder_end(&list);
}

void missed_note_end_of_run(Missed *missed, const RunInfo *run) {
    for (guint i = 0; i < missed->all->len; i++) {
        Miss *miss = missed->all->pdata[i];
        if (is_of_run(miss, run))
            miss->run_has_ended = true;
    }
}

static bool is_settled_by(const Miss *miss, const Grant *allow) {
    const RunInfo *run = miss->run;
    if (miss->denies->len > 0)
        return false;
    if (!grant_is_for(allow, run->agent, run->project, run->repository, run->id))
        return false;

    Settlement settlement = settlement_of(allow, miss->request);
    if (settlement == SETTLES_SOME_CALLS)
        return target_covers(miss->request->kind, allow->target, miss->request->path);
    return settlement == SETTLES_REQUEST;
}

void missed_settle(Missed *missed, const Grant *allow) {
    /* The loop goes backwards, since a request that is settled leaves the array. */
    for (int i = (int)missed->all->len - 1; i >= 0; i--)
        if (is_settled_by(missed->all->pdata[i], allow))
            g_ptr_array_remove_index(missed->all, i);
}

void missed_disown_deny(Missed *missed, const char *grant) {
    for (guint i = 0; i < missed->all->len; i++) {
        Miss *miss = missed->all->pdata[i];
        guint index;
        if (g_ptr_array_find_with_equal_func(miss->denies, grant, g_str_equal, &index))
            g_ptr_array_remove_index(miss->denies, index);
    }
}
