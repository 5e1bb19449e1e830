/*
 * Stands between the agent's exec and a command's program. Until it has entered the command's Landlock domain it is the
 * agent's, so it is static, and nothing in its environment or arguments changes what it does.
 */
#include "broker/launcher/entry.h"

#include <err.h>
#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As a shell exits. */
enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

_Noreturn static void give_up(const char *what) {
    err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "%s", what);
}

static Entry *fetch_entry(void) {
    int file;
    do
        file = (int)syscall(SYS_landlock_restrict_self, ENTRY_REQUEST, 0);
    while (file < 0 && errno == EINTR);

    struct stat st;
    if (file < 0 || fstat(file, &st) < 0)
        give_up("askfirst cannot start a command");

    Entry *entry = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (entry == MAP_FAILED)
        give_up("askfirst cannot start a command");
    return entry;
}

static char **split_variables(char *text, int count) {
    char **variables = calloc(count + 1, sizeof *variables);
    if (!variables)
        give_up("askfirst cannot start a command");

    for (int i = 0; i < count; i++) {
        variables[i] = text;
        text += strlen(text) + 1;
    }
    return variables;
}

static void execute(const char *path, char **argv, char **variables) {
    do
        execve(path, argv, variables);
    while (errno == EINTR);
}

/* The agent can no longer get ENOEXEC, so this does what execvp() and shells do about it. */
static void execute_in_shell(char *path, int argc, char **argv, char **variables) {
    char **arguments = calloc(argc + 2, sizeof *arguments);
    if (!arguments)
        return;

    arguments[0] = _PATH_BSHELL;
    arguments[1] = path;
    memcpy(arguments + 2, argv + 1, argc * sizeof *argv);
    execute(_PATH_BSHELL, arguments, variables);
}

int main(int argc, char **argv) {
    Entry *entry = fetch_entry();
    if (syscall(SYS_landlock_restrict_self, entry->ruleset, 0) < 0)
        give_up("askfirst cannot confine a command");
    for (int i = 0; i < entry->closed_count; i++)
        close(entry->closed[i]);

    char *path = (char *)(entry + 1);
    char **variables = split_variables(path + strlen(path) + 1, entry->variable_count);
    if (entry->program >= 0) {
        fexecve(entry->program, argv, variables);
        give_up(path);
    }

    execute(path, argv, variables);
    if (errno == ENOEXEC && argc > 0)
        execute_in_shell(path, argc, argv, variables);
    give_up(path);
}
