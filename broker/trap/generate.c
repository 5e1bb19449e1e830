/* generate ARCHITECTURE: prints, as C, what filter.h declares. It runs at build time, so a launch compiles nothing. */
#include "broker/trap/table.h"

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBER = 1024, BINARY_TREE = 2 };

static uint32_t architecture;

static void check(int result, const char *what) {
    if (result < 0)
        errx(1, "%s: %s", what, strerror(-result));
}

static scmp_filter_ctx filter_new(uint32_t otherwise) {
    scmp_filter_ctx filter = seccomp_init(otherwise);
    if (architecture != seccomp_arch_native()) {
        check(seccomp_arch_remove(filter, SCMP_ARCH_NATIVE), "architecture");
        check(seccomp_arch_add(filter, architecture), "architecture");
    }
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)), "foreign calls");
    check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE), "optimisation");
    return filter;
}

/* A call that this architecture or this libseccomp lacks gets no rule, and so ENOSYS. */
static void filter_add(scmp_filter_ctx filter, uint32_t action, const char *call, const Row *conditions) {
    unsigned count = 0;
    while (conditions && count < 3 && conditions->arguments[count].op)
        count++;
    if (seccomp_syscall_resolve_name_arch(architecture, call) >= 0)
        check(seccomp_rule_add_array(filter, action, seccomp_syscall_resolve_name(call), count,
                                     count ? conditions->arguments : NULL),
              call);
}

static void filter_print(scmp_filter_ctx filter) {
    FILE *file = tmpfile();
    if (!file)
        err(1, "temporary file");
    check(seccomp_export_bpf(filter, fileno(file)), "export");
    seccomp_release(filter);
    check(fseek(file, 0, SEEK_SET), "export");

    unsigned length = 0;
    puts("{.filter = (struct sock_filter[]){");
    for (struct sock_filter step; fread(&step, sizeof step, 1, file) == 1; length++)
        printf("{%u, %u, %u, %uU},\n", step.code, step.jt, step.jf, step.k);
    printf("}, .len = %u}", length);
    fclose(file);
}

static bool is_restricted(const char *call) {
    for (const Row *row = table_rows; row->action; row++)
        if (row->action == ROW_ONLY && strcmp(row->call, call) == 0)
            return true;
    return false;
}

static void print_allowlist(void) {
    scmp_filter_ctx filter = filter_new(SCMP_ACT_ERRNO(ENOSYS));
    char *names = strdup(table_passed), *rest = names;
    for (const char *call; (call = strsep(&rest, " "));)
        filter_add(filter, SCMP_ACT_ALLOW, call, NULL);
    free(names);
    for (const Row *row = table_rows; row->action; row++)
        if (row->action == ROW_ONLY || !is_restricted(row->call))
            filter_add(filter, SCMP_ACT_ALLOW, row->call, row->action == ROW_ONLY ? row : NULL);
    puts("const struct sock_fprog filter_allowlist =");
    filter_print(filter);
    puts(";");
}

static void print_traps(void) {
    puts("const struct sock_fprog filter_traps[FILTER_VARIANTS] = {");
    for (unsigned lacks = 0; lacks < FILTER_VARIANTS; lacks++) {
        scmp_filter_ctx filter = filter_new(SCMP_ACT_ALLOW);
        for (const Row *row = table_rows; row->action; row++)
            if (row->action != ROW_ONLY && (row->when & lacks) == row->when)
                filter_add(filter, row->action == ROW_TRAP ? SCMP_ACT_NOTIFY : SCMP_ACT_ERRNO(row->error), row->call,
                           row);
        filter_print(filter);
        puts(",");
    }
    puts("};");
}

static void print_handlers(void) {
    const char *handlers[MAX_NUMBER] = {0};
    for (const Row *row = table_rows; row->action; row++) {
        int number = seccomp_syscall_resolve_name_arch(architecture, row->call);
        if (row->action != ROW_TRAP || number < 0)
            continue;
        if (number >= MAX_NUMBER || (handlers[number] && strcmp(handlers[number], row->handler) != 0))
            errx(1, "%s cannot be dispatched", row->call);
        handlers[number] = row->handler;
    }
    puts("const Handler filter_handlers[] = {");
    for (int number = 0; number < MAX_NUMBER; number++)
        if (handlers[number])
            printf("[%d] = handle_%s,\n", number, handlers[number]);
    puts("};\nconst size_t filter_handler_count = sizeof filter_handlers / sizeof filter_handlers[0];");
}

int main(int argc, char **argv) {
    if (argc != 2 || !(architecture = seccomp_arch_resolve_name(argv[1])))
        errx(2, "name an architecture that libseccomp knows");
    check(seccomp_api_set(6), "libseccomp"); /* The kernel that builds need not be the one that runs. */
    puts("#include \"broker/trap/handlers.h\"");
    print_allowlist();
    print_traps();
    print_handlers();
    return fflush(stdout) != 0;
}
