#include "base/lock.h"

static _Thread_local bool holds_lock;

void lock_assert_none_held(void) {
    if (holds_lock)
        g_error("a thread holds a lock where it must not; this is a fault in askfirst");
}

static void note_taken(void) {
    lock_assert_none_held();
    holds_lock = true;
}

Lock *lock_acquire(Lock *lock) {
    note_taken();
    g_mutex_lock(&lock->mutex);
    return lock;
}

void lock_release(Lock *lock) {
    g_mutex_unlock(&lock->mutex);
    holds_lock = false;
}

void lock_wait(Lock *lock, GCond *condition) {
    g_cond_wait(condition, &lock->mutex);
}

bool lock_wait_until(Lock *lock, GCond *condition, gint64 deadline) {
    return g_cond_wait_until(condition, &lock->mutex, deadline);
}

void shared_lock_join(SharedLock *lock) {
    note_taken();
    g_rw_lock_reader_lock(&lock->lock);
}

void shared_lock_leave(SharedLock *lock) {
    g_rw_lock_reader_unlock(&lock->lock);
    holds_lock = false;
}

void shared_lock_acquire(SharedLock *lock) {
    note_taken();
    g_rw_lock_writer_lock(&lock->lock);
}

void shared_lock_release(SharedLock *lock) {
    g_rw_lock_writer_unlock(&lock->lock);
    holds_lock = false;
}
