/*
 * Locks. Their order is the simplest there is: a thread holds at most one. A thread that takes a second ends the
 * process, and so does one that holds a lock where lock_assert_none_held() says that it may wait for long.
 */
#pragma once

#include "base/base.h"

/* All zeros is a lock that nobody holds. */
typedef struct {
    GMutex mutex;
} Lock;

/* Returns its argument. */
Lock *lock_acquire(Lock *lock);
void lock_release(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_release)

/* Holds a lock until the end of the scope. */
#define HOLD_LOCK(lock) G_GNUC_UNUSED g_autoptr(Lock) G_PASTE(held_, __LINE__) = lock_acquire(lock)

/* Each lets go of the lock until the condition is signalled. The second gives up, with false, at a monotonic time. */
void lock_wait(Lock *lock, GCond *condition);
bool lock_wait_until(Lock *lock, GCond *condition, gint64 deadline);

/* A lock that many threads can hold at once, or one alone. All zeros is one that nobody holds. */
typedef struct {
    GRWLock lock;
} SharedLock;

void shared_lock_join(SharedLock *lock);
void shared_lock_leave(SharedLock *lock);
void shared_lock_acquire(SharedLock *lock);
void shared_lock_release(SharedLock *lock);

/* For the start of anything that may take long, such as a wait for the daemon or a walk through a tree. */
void lock_assert_none_held(void);
