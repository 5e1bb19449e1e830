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

/*
 * The lender has neither variables nor a place for a report, so a race ends it, which fails its test. GLib's own calls
 * of memcpy and free are made under locks that TSan cannot see, hence ignore_interceptors_accesses.
 */
const char *__tsan_default_options(void);
__attribute__((weak)) const char *__tsan_default_options(void) {
    return "halt_on_error=1:ignore_interceptors_accesses=1:atexit_sleep_ms=0:report_thread_leaks=0";
}

/* Each takes up to six words and returns one, so one signature serves. The label keeps it from GLib's prototype. */
#define ANNOTATE(name, before, after)                                                                                  \
    void *annotated_##name(void *a, void *b, void *c, void *d, void *e, void *f) __asm__(#name);                       \
    __attribute__((weak)) void *annotated_##name(void *a, void *b, void *c, void *d, void *e, void *f) {               \
        static void *known;                                                                                            \
        void *(*real)(void *, void *, void *, void *, void *, void *) = __atomic_load_n(&known, __ATOMIC_RELAXED);     \
        if (!real)                                                                                                     \
            __atomic_store_n(&known, real = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                                \
        before;                                                                                                        \
        void *result = real(a, b, c, d, e, f);                                                                         \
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

/* These callbacks have their data last: a descriptor's, and the one for the end of a task. */
typedef struct {
    void *(*func)(void *first, void *second, void *data);
    void *data;
    void (*destroy)(void *data);
} LastData;

static inline void *annotated_callback(void *first, void *second, LastData *last) {
    __tsan_acquire(last);
    return last->func(first, second, last->data);
}

static inline void annotated_destroy(LastData *last) {
    __tsan_acquire(last);
    if (last->destroy)
        last->destroy(last->data);
}

static inline void *last_data_new(void *func, void *data, void *destroy) {
    LastData *last = __builtin_malloc(sizeof *last);
    *last = (LastData){func, data, destroy};
    __tsan_release(last);
    return last;
}

ANNOTATE(g_unix_fd_add, (d = last_data_new(c, d, 0), c = annotated_callback), )
ANNOTATE(g_unix_fd_add_full, (e = last_data_new(d, e, f), d = annotated_callback, f = annotated_destroy), )

/* A task's function travels with the task. Not every program links GObject, so its functions are looked up. */
static inline void annotated_run_task(void *task, void *source, void *data, void *cancellable) {
    __tsan_acquire(task);
    void *(*get_data)(void *, const char *) = dlsym(RTLD_NEXT, "g_object_get_data");
    void (*func)(void *, void *, void *, void *) = get_data(task, "annotated");
    func(task, source, data, cancellable);
}

static inline void annotated_start_task(void *task, void *func) {
    void (*set_data)(void *, const char *, void *) = dlsym(RTLD_NEXT, "g_object_set_data");
    set_data(task, "annotated", func);
    __tsan_release(task);
}

static inline void annotated_end_task(void *source, void *task, LastData *last) {
    __tsan_acquire(task);
    annotated_callback(source, task, last);
}

ANNOTATE(g_task_new, if (c)(d = last_data_new(c, d, 0), c = annotated_end_task), )
ANNOTATE(g_task_run_in_thread, (annotated_start_task(a, b), b = annotated_run_task), )
ANNOTATE(g_task_return_boolean, __tsan_release(a), )
ANNOTATE(g_task_return_pointer, __tsan_release(a), )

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
