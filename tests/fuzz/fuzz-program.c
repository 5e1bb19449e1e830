#include "broker/exec/program.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    AUTO_FD int fd = memfd_create("input", MFD_CLOEXEC);
    g_assert_cmpint(write(fd, data, size), ==, size);
    Program program;
    memset(&program, 'x', sizeof program);
    program_inspect(fd, &program);
    if (program.type != PROGRAM_SCRIPT && program.type != PROGRAM_DYNAMIC)
        return 0;
    size_t length = strnlen(program.interpreter, sizeof program.interpreter);
    g_assert_true(length > 0 && length < sizeof program.interpreter);
    g_assert_nonnull(memmem(data, size, program.interpreter, length));
    /* The launcher takes an empty word for the end of its plan. */
    if (program.argument)
        g_assert_true(program.argument[0] && memmem(data, size, program.argument, strlen(program.argument)));
    return 0;
}
