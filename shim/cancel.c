#include "shim/cancel.h"

#include <pthread.h>
#include <unwind.h>

/*
 * glibc exports these two without declaring them. Unlike pthread_cleanup_push(), they run the handler while the
 * cancelled frames are still on the stack, and they stay sound when a signal handler leaves by longjmp(). Before
 * glibc 2.34 they are in libpthread, which a program without threads has not loaded.
 */
__attribute__((weak)) void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                                                 void *data);
__attribute__((weak)) void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

_Atomic bool pthread_cancel_was_called;

/* From libgcc, which glibc loads to cancel a thread. Linking with it would slow the start of every program. */
static __typeof__(_Unwind_Backtrace) *_Atomic unwind_backtrace;
static __typeof__(_Unwind_GetIP) *_Atomic unwind_get_address;
static __typeof__(_Unwind_GetGR) *_Atomic unwind_get_register;

static void load_unwinder(void) {
    void *library = load_library("libgcc_s.so.1");
    if (!library)
        return;

    unwind_get_address = find_symbol(library, "_Unwind_GetIP");
    unwind_get_register = find_symbol(library, "_Unwind_GetGR");
    if (unwind_get_address && unwind_get_register)
        unwind_backtrace = find_symbol(library, "_Unwind_Backtrace");
}

/* The cancelled thread cannot load the unwinder itself, since this one may hold the loader's lock and wait for it. */
int pthread_cancel(pthread_t thread) {
    if (libc_is_glibc() && !unwind_backtrace)
        load_unwinder();

    pthread_cancel_was_called = true;
    return NEXT(pthread_cancel)(thread);
}

long cancellable_call(SystemCall *call) {
    if (!may_be_cancelled())
        return system_call(call);

    /* The first change of type also acts on a cancellation that is pending. */
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    long result = system_call(call);
    pthread_setcanceltype(type, &type);
    return result;
}

/* Looks at one frame. If that is where the kernel has just returned from the call, stores the call's result. */
static _Unwind_Reason_Code recover_result(struct _Unwind_Context *frame, void *data) {
    SystemCall *call = data;
    if (unwind_get_address(frame) != call->return_address)
        return _URC_NO_REASON;
    if (unwind_get_register(frame, REGISTER_OF_CALL) != (_Unwind_Word)call)
        return _URC_NO_REASON;

    call->result = (long)unwind_get_register(frame, REGISTER_OF_RESULT);
    return _URC_END_OF_STACK;
}

/*
 * Cancellation is a signal. One that comes while the kernel or the broker is opening a file is delivered as the call
 * returns, before any instruction can store the new descriptor. Its number is then only among the registers that the
 * signal saved, where the unwinder can read it.
 */
static void close_abandoned_descriptor(void *data) {
    SystemCall *call = data;
    if (call->result < 0 && unwind_backtrace)
        unwind_backtrace(recover_result, call);

    if (call->result >= 0)
        close_uncancellable(call->result);
}

long cancellable_open(SystemCall *call) {
    /* musl has no unwinder, and its longjmp() would leave the handler in place. */
    if (!libc_is_glibc() || !_pthread_cleanup_push)
        return cancellable_call(call);

    struct _pthread_cleanup_buffer cleanup;
    call->result = -EINTR;
    _pthread_cleanup_push(&cleanup, close_abandoned_descriptor, call);
    long result = cancellable_call(call);
    _pthread_cleanup_pop(&cleanup, false);
    return result;
}
