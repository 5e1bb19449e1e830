/* When dispatch lets a call go back to the kernel. */
#include "broker/kernel/lacks.h"
#include "broker/trap/continuing.h"
#include "tests/unit/fixture.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/syscall.h>

static bool open_may_continue(int flags, unsigned lacks) {
    return continuing_holds(CONTINUE_READ_IN_FLOOR, SYS_openat, (uint64_t[6]){0, 0, flags}, lacks);
}

static void test_open_only_reads_in_an_unsealed_run(void) {
    g_assert_true(open_may_continue(O_RDONLY | O_CLOEXEC, 0));
    g_assert_false(open_may_continue(O_RDONLY, LACKS_READ_FENCE));

    static const int changing[] = {O_WRONLY, O_RDWR, O_ACCMODE, O_CREAT, O_TRUNC};
    for (size_t i = 0; i < G_N_ELEMENTS(changing); i++)
        g_assert_false(open_may_continue(changing[i], 0));
}

static void test_other_reasons(void) {
    const uint64_t none[6] = {0};
    g_assert_false(continuing_holds(CONTINUE_NEVER, SYS_mkdirat, none, 0));
    g_assert_true(continuing_holds(CONTINUE_SEND_IS_FENCED, SYS_sendmsg, none, 0));
    g_assert_false(continuing_holds(CONTINUE_SEND_IS_FENCED, SYS_sendmsg, none, LACKS_SEND_FENCE));
    g_assert_true(continuing_holds(CONTINUE_HARMLESS_IOCTL, SYS_ioctl, (uint64_t[6]){0, FS_IOC_GETFLAGS}, 0));
    g_assert_false(continuing_holds(CONTINUE_HARMLESS_IOCTL, SYS_ioctl, (uint64_t[6]){0, FS_IOC_SETFLAGS}, 0));
}

void add_tests(void) {
    fixture_add("/continuing/open", test_open_only_reads_in_an_unsealed_run);
    fixture_add("/continuing/other-reasons", test_other_reasons);
}
