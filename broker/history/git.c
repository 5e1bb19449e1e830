#include "broker/history/git.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { MAX_LINE = 8192, MAX_MEMORY = 1 << 30 };

/* A small object can unpack to a huge one. glibc's setrlimit() makes a call that could also reach other processes. */
static void limit_memory(gpointer data G_GNUC_UNUSED) {
    syscall(SYS_setrlimit, RLIMIT_DATA, &(struct rlimit){MAX_MEMORY, MAX_MEMORY});
}

FILE *git_start(const Git *git, const char *const *arguments, FILE **input) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, git->program, "--no-replace-objects", "--git-dir", git->git_dir, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    char *environment[] = {"GIT_CONFIG_NOSYSTEM=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", NULL};

    int to_git = -1;
    int from_git = -1;
    if (!g_spawn_async_with_pipes("/", argv, environment, G_SPAWN_DO_NOT_REAP_CHILD, limit_memory, NULL, NULL,
                                  input ? &to_git : NULL, &from_git, NULL, NULL))
        return NULL;

    if (input)
        *input = fdopen(to_git, "w");
    return fdopen(from_git, "r");
}

char *git_read_line(FILE *stream) {
    char line[MAX_LINE];
    if (!fgets(line, sizeof line, stream))
        return NULL;

    const char *end = strchr(line, '\n');
    return end ? g_strndup(line, end - line) : NULL;
}
