/* generate ARCHITECTURE: prints, as C, what filter.h declares. It runs at build time, so a launch compiles nothing. */
#include "broker/trap/table.h"

#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBER = 1024, OPTIMIZE_AS_BINARY_TREE = 2, API_WITH_NOTIFICATIONS = 6 };

static void check(int result, const char *what) {
    if (result < 0)
        errx(1, "%s: %s", what, strerror(-result));
}

typedef struct {
    scmp_filter_ctx context;
    uint32_t architecture;
} Filter;

static Filter filter_new(uint32_t architecture, uint32_t otherwise) {
    scmp_filter_ctx context = seccomp_init(otherwise);
    if (architecture != seccomp_arch_native()) {
        check(seccomp_arch_remove(context, SCMP_ARCH_NATIVE), "architecture");
        check(seccomp_arch_add(context, architecture), "architecture");
    }

    check(seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)), "foreign calls");
    check(seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, OPTIMIZE_AS_BINARY_TREE), "optimisation");
    return (Filter){context, architecture};
}

static unsigned count_conditions(const Row *row) {
    unsigned count = 0;
    while (count < MAX_CONDITIONS && row->conditions[count].op)
        count++;
    return count;
}

/* `row` gives the conditions, and may be NULL. A call that this architecture or libseccomp lacks gets ENOSYS. */
static void filter_add(Filter filter, uint32_t action, const char *call, const Row *row) {
    if (seccomp_syscall_resolve_name_arch(filter.architecture, call) < 0)
        return;

    unsigned count = row ? count_conditions(row) : 0;
    const struct scmp_arg_cmp *conditions = count > 0 ? row->conditions : NULL;
    check(seccomp_rule_add_array(filter.context, action, seccomp_syscall_resolve_name(call), count, conditions), call);
}

/* Prints the initialiser of a struct sock_fprog, and frees the filter. */
static void filter_print(Filter filter) {
    FILE *file = tmpfile();
    if (!file)
        err(1, "temporary file");

    check(seccomp_export_bpf(filter.context, fileno(file)), "export");
    seccomp_release(filter.context);
    check(fseek(file, 0, SEEK_SET), "export");

    puts("{.filter = (struct sock_filter[]){");
    unsigned length = 0;
    struct sock_filter step;
    while (fread(&step, sizeof step, 1, file) == 1) {
        printf("{%u, %u, %u, %uU},\n", step.code, step.jt, step.jf, step.k);
        length++;
    }
    printf("}, .len = %u}", length);
    fclose(file);
}

static bool has_only_rows(const char *call) {
    for (const Row *row = table_rows; row->action != ROW_END; row++)
        if (row->action == ROW_ONLY && strcmp(row->call, call) == 0)
            return true;
    return false;
}

static void print_allowlist(uint32_t architecture) {
    Filter filter = filter_new(architecture, SCMP_ACT_ERRNO(ENOSYS));
    char *names = strdup(table_passed);
    for (const char *call = strtok(names, " "); call; call = strtok(NULL, " "))
        filter_add(filter, SCMP_ACT_ALLOW, call, NULL);
    free(names);

    /* A call that the second program traps or refuses has to get past this one. */
    for (const Row *row = table_rows; row->action != ROW_END; row++) {
        if (row->action == ROW_ONLY)
            filter_add(filter, SCMP_ACT_ALLOW, row->call, row);
        else if (!has_only_rows(row->call))
            filter_add(filter, SCMP_ACT_ALLOW, row->call, NULL);
    }

    puts("const struct sock_fprog filter_allowlist =");
    filter_print(filter);
    puts(";");
}

static void print_traps_for(uint32_t architecture, unsigned lacks) {
    Filter filter = filter_new(architecture, SCMP_ACT_ALLOW);
    for (const Row *row = table_rows; row->action != ROW_END; row++) {
        if ((row->when & lacks) != row->when)
            continue;

        if (row->action == ROW_TRAP)
            filter_add(filter, SCMP_ACT_NOTIFY, row->call, row);
        else if (row->action == ROW_REFUSE)
            filter_add(filter, SCMP_ACT_ERRNO(row->error), row->call, row);
    }
    filter_print(filter);
}

static void print_traps(uint32_t architecture) {
    puts("const struct sock_fprog filter_traps[LACKS_COMBINATIONS] = {");
    for (unsigned lacks = 0; lacks < LACKS_COMBINATIONS; lacks++) {
        print_traps_for(architecture, lacks);
        puts(",");
    }
    puts("};");
}

static bool is_same_handler(const RowHandler *one, const RowHandler *other) {
    return strcmp(one->name, other->name) == 0 && one->may_continue == other->may_continue;
}

static void index_by_number(uint32_t architecture, const Row *by_number[static MAX_NUMBER]) {
    for (const Row *row = table_rows; row->action != ROW_END; row++) {
        int number = seccomp_syscall_resolve_name_arch(architecture, row->call);
        if (row->action != ROW_TRAP || number < 0)
            continue;

        if (number >= MAX_NUMBER)
            errx(1, "the number of %s is too large", row->call);
        if (by_number[number] && !is_same_handler(&by_number[number]->handler, &row->handler))
            errx(1, "the rows of %s differ in their handler, or in when it may continue", row->call);
        by_number[number] = row;
    }
}

/* Each call gets a small function that gives its handler the right family, so the compiler checks the types. */
static void print_handlers(uint32_t architecture) {
    const Row *by_number[MAX_NUMBER] = {0};
    index_by_number(architecture, by_number);

    for (int number = 0; number < MAX_NUMBER; number++) {
        const Row *row = by_number[number];
        if (row)
            printf(
                "static Result on_%s(const Families *families, Call *call) { return handle_%s(families->%s, call); }\n",
                row->call, row->handler.name, row->handler.family);
    }

    puts("const Trap filter_handlers[] = {");
    for (int number = 0; number < MAX_NUMBER; number++) {
        const Row *row = by_number[number];
        if (row)
            printf("[%d] = {\"%s\", on_%s, %d},\n", number, row->call, row->call, row->handler.may_continue);
    }
    puts("};");
    puts("const size_t filter_handler_count = sizeof filter_handlers / sizeof filter_handlers[0];");
}

int main(int argc, char **argv) {
    uint32_t architecture = argc == 2 ? seccomp_arch_resolve_name(argv[1]) : 0;
    if (!architecture)
        errx(2, "name an architecture that libseccomp knows");

    /* The kernel that builds need not be the one that runs, so libseccomp must not probe it. */
    check(seccomp_api_set(API_WITH_NOTIFICATIONS), "libseccomp");

    puts("#include \"broker/trap/filter.h\"");
    print_allowlist(architecture);
    print_traps(architecture);
    print_handlers(architecture);
    return fflush(stdout) != 0;
}
