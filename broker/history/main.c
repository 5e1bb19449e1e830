/*
 * askfirst-history reads a git repository for the broker. A run may have shaped that repository, so this program
 * confines itself, and trusts no object that git gives it before it has checked the object's hash.
 *
 *   askfirst-history tips GIT GIT-DIR
 *       prints "branch ID" or "tag ID" for each commit from which the user's history is reached
 *   askfirst-history versions GIT GIT-DIR PATH LIMIT
 *       reads IDs, one a line, and prints "MODE ID" for each file at PATH in at most LIMIT commits that they reach
 *
 * If descriptor 3 is open, it is a Landlock ruleset that limits what may be read.
 */
#include "base/confine.h"
#include "broker/history/tips.h"
#include "broker/history/versions.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { RULESET_FD = 3, DECIMAL = 10 };
enum { ARGUMENT_VERB = 1, ARGUMENT_GIT, ARGUMENT_GIT_DIR, ARGUMENT_PATH, ARGUMENT_LIMIT, MOST_ARGUMENTS };

/* What it takes to start git and to read files. Nothing here reaches a socket, a terminal or another process. */
static const int allowed_calls[] = {
    SYS_chdir,      SYS_clone,      SYS_dup,   SYS_dup3,    SYS_execve,     SYS_faccessat, SYS_faccessat2, SYS_getcwd,
    SYS_getdents64, SYS_openat,     SYS_pipe2, SYS_pread64, SYS_readlinkat, SYS_setrlimit, SYS_wait4,      SYS_waitid,
#ifdef __x86_64__
    SYS_access,     SYS_arch_prctl, SYS_dup2,  SYS_lstat,   SYS_open,       SYS_pipe,      SYS_readlink,   SYS_stat,
    SYS_vfork,
#endif
};

static bool confine(void) {
    if (fcntl(RULESET_FD, F_GETFD) >= 0 && !confine_to_ruleset(RULESET_FD))
        return false;

    return confine_to_reading() && confine_to_calls(allowed_calls, G_N_ELEMENTS(allowed_calls));
}

static bool serve(int argc, char **argv) {
    Git git = {argv[ARGUMENT_GIT], argv[ARGUMENT_GIT_DIR]};
    if (g_str_equal(argv[ARGUMENT_VERB], "tips"))
        return tips_print(&git);
    if (argc != MOST_ARGUMENTS)
        return false;

    return versions_print(&git, argv[ARGUMENT_PATH], g_ascii_strtoull(argv[ARGUMENT_LIMIT], NULL, DECIMAL));
}

int main(int argc, char **argv) {
    if (argc <= ARGUMENT_GIT_DIR || !confine())
        return EXIT_FAILURE;

    /* The broker may stop waiting at any time, and keeps the lines that it has by then. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGPIPE, SIG_IGN);
    _exit(serve(argc, argv) ? EXIT_SUCCESS : EXIT_FAILURE);
}
