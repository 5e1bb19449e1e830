#include "broker/caches/caches.h"

#include "broker/caches/mirror.h"
#include "broker/report/notices.h"

#include <stdatomic.h>
#include <string.h>

enum {
    /* After an update, a cache rests this many times as long, so that a tool that starts often is hardly slowed. */
    REST_FACTOR = 20,
    LONGEST_REST = 30 * G_USEC_PER_SEC,
};

struct Caches {
    const Setup *setup;
    const Subject *subject;
    _Atomic gint64 *rests_until; /* for each of the setup's caches, on the monotonic clock */
};

Caches *caches_new(const Setup *setup, const Subject *subject) {
    Caches *caches = g_new0(Caches, 1);
    caches->setup = setup;
    caches->subject = subject;
    caches->rests_until = g_malloc0_n(setup->caches->len, sizeof *caches->rests_until);
    return caches;
}

/* The program's name and its first arguments, as far as they can be read. */
static GStrv read_command(const Call *call, guint64 path, guint64 argv) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    char text[PATH_MAX];
    if (call_read_string(call, path, text, sizeof text) < 0)
        return g_strv_builder_end(words);

    const char *slash = strrchr(text, '/');
    g_strv_builder_add(words, slash ? slash + 1 : text);

    for (size_t i = 1; i < CACHE_COMMAND_WORDS; i++) {
        guint64 argument = 0;
        if (call_read(call, argv + i * sizeof argument, &argument, sizeof argument) < 0 || !argument)
            break;
        if (call_read_string(call, argument, text, sizeof text) < 0)
            break;
        g_strv_builder_add(words, text);
    }
    return g_strv_builder_end(words);
}

static bool is_allowed(const Caches *caches, const Call *call, Action action, const char *path) {
    Facts facts = {.now = g_get_real_time(), .owner = OWNER_OTHER};
    return judge(caches->subject, &(Capability){action, path}, &facts, call->pass.policy).verdict == VERDICT_ALLOW;
}

/* A symlink gives nothing away, since the run's open of it is judged. */
static bool is_link_to_masked_file(const Caches *caches, const Call *call, const Cache *cache, const Share *share) {
    if (cache_way_of(cache, share->name) != MIRROR_LINK || !g_file_test(share->source, G_FILE_TEST_IS_REGULAR))
        return false;
    return is_allowed(caches, call, ACTION_READ_MASKED, share->source);
}

static bool can_mirror(const Caches *caches, const Call *call, const Cache *cache, const Share *share) {
    if (!share->is_open)
        return false;

    /* A copy would get round a deny for any part of the share. */
    if (is_allowed(caches, call, ACTION_READ_TREE, share->source))
        return true;
    return is_link_to_masked_file(caches, call, cache, share);
}

static void update(const Caches *caches, const Call *call, const Cache *cache) {
    if (!is_allowed(caches, call, ACTION_WRITE_TREE, cache->own))
        return;

    for (guint i = 0; i < cache->shares->len; i++) {
        const Share *share = cache->shares->pdata[i];
        if (!share->source)
            continue;

        int r = mirror_update(caches->setup->cache, cache, share, can_mirror(caches, call, cache, share));
        if (r < 0)
            notice_once("the run may have to download again what %s holds, since %s cannot be filled: %s; make room "
                        "there, or remove that folder",
                        share->source, cache->own, g_strerror(-r));
    }
}

void caches_before_exec(Caches *caches, const Call *call, guint64 path, guint64 argv) {
    g_auto(GStrv) command = read_command(call, path, argv);
    for (guint i = 0; i < caches->setup->caches->len; i++) {
        const Cache *cache = caches->setup->caches->pdata[i];
        if (!cache->own || !cache_serves(cache, (const char *const *)command))
            continue;

        gint64 start = g_get_monotonic_time();
        if (start < caches->rests_until[i])
            continue;

        /* Tools that start together each do the update, so that none runs before it is complete. */
        update(caches, call, cache);
        gint64 end = g_get_monotonic_time();
        caches->rests_until[i] = end + MIN((end - start) * REST_FACTOR, LONGEST_REST);
    }
}
