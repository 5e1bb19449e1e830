/*
 * Goes before every file of a ThreadSanitizer build. GLib is not instrumented and its mutexes are bare futexes, so the
 * functions here take the place of GLib's and tell TSan how they order threads. They also report each use of a hash
 * table. Other accesses inside GLib and libc are not seen.
 */
#ifdef __SANITIZE_THREAD__
#include <dlfcn.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __tsan_read1(void *address);
void __tsan_write1(void *address);

/* Each takes up to five words and returns one, so one signature serves. The label keeps it from GLib's prototype. */
#define ANNOTATE(name, before, after)                                                                                  \
    void *annotated_##name(void *a, void *b, void *c, void *d, void *e) __asm__(#name);                                \
    __attribute__((weak)) void *annotated_##name(void *a, void *b, void *c, void *d, void *e) {                        \
        static void *known;                                                                                            \
        void *(*real)(void *, void *, void *, void *, void *) = __atomic_load_n(&known, __ATOMIC_RELAXED);             \
        if (!real)                                                                                                     \
            __atomic_store_n(&known, real = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                                \
        before;                                                                                                        \
        void *result = real(a, b, c, d, e);                                                                            \
        after;                                                                                                         \
        return result;                                                                                                 \
    }

ANNOTATE(g_mutex_lock, , __tsan_acquire(a))
ANNOTATE(g_mutex_unlock, __tsan_release(a), )
ANNOTATE(g_cond_wait, __tsan_release(b), __tsan_acquire(b))
ANNOTATE(g_cond_wait_until, __tsan_release(b), __tsan_acquire(b))
ANNOTATE(g_once_init_enter, , __tsan_acquire(a))
ANNOTATE(g_once_init_leave, __tsan_release(a), )

/* A callback that another thread has set up: the main loop's, a thread pool's, or the last reference's. */
typedef struct {
    void *(*func)(void *data, void *more);
    void *data;
} Handover;

static inline void *handed_over(Handover *handover) {
    __tsan_acquire(handover);
    return handover->func(handover->data, 0);
}

/* It is never freed. */
static inline void *hand_over(void **func, void *data) {
    Handover *handover = __builtin_malloc(sizeof *handover);
    *handover = (Handover){*func, data};
    *func = handed_over;
    __tsan_release(handover);
    return handover;
}

ANNOTATE(g_idle_add_full, c = hand_over(&b, c), )
ANNOTATE(g_timeout_add, c = hand_over(&b, c), )
ANNOTATE(g_timeout_add_once, c = hand_over(&b, c), )

static inline void run_pooled(void *job, Handover *pool) {
    __tsan_acquire(job);
    __tsan_acquire(pool);
    pool->func(job, pool->data);
}

ANNOTATE(g_thread_pool_new, (b = hand_over(&a, b), a = run_pooled), )
ANNOTATE(g_thread_pool_push, __tsan_release(b), )

__attribute__((weak)) __thread void (*annotated_clear)(void *box);

static inline void clear_box(void *box) {
    __tsan_acquire(box);
    annotated_clear(box);
}

ANNOTATE(g_atomic_rc_box_release_full, (__tsan_release(a), annotated_clear = b, b = clear_box), )

ANNOTATE(g_hash_table_add, __tsan_write1(a), )
ANNOTATE(g_hash_table_insert, __tsan_write1(a), )
ANNOTATE(g_hash_table_remove, __tsan_write1(a), )
ANNOTATE(g_hash_table_remove_all, __tsan_write1(a), )
ANNOTATE(g_hash_table_contains, __tsan_read1(a), )
ANNOTATE(g_hash_table_lookup, __tsan_read1(a), )
#endif
