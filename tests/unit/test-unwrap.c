#include "broker/report/unwrap.h"

#define CLAUDE_START                                                                                                   \
    "source /h/.claude/shell-snapshots/s.sh 2>/dev/null || true && \\builtin shopt -u extglob 2>/dev/null || true && " \
    "{ 'eval' 'case \"$X\" in '\"'\"''\"'\"') a && eval b;; esac' 2>/dev/null || :; } && eval "
#define CLAUDE_END " < /dev/null && pwd -P >| /tmp/claude-c3ec-cwd"
#define CODEX_START                                                                                                    \
    "__CODEX_SNAPSHOT_OVERRIDE_0=\"${A-}\"\nif . '/h/s.sh' >/dev/null 2>&1; then :; fi\n\nexec '/bin/zsh' -c "
#define GEMINI_START                                                                                                   \
    "shopt -u promptvars nullglob; _bgpids_file=/tmp/g/pids.tmp\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n"
#define GEMINI_END "\n)\n__code=$?\nexit $__code"

static void assert_unwraps(char *const *argv, const char *expected) {
    g_autofree char *script = unwrap_script(argv);
    g_assert_cmpstr(script, ==, expected);
}

#define ASSERT_UNWRAPS(expected, ...) assert_unwraps((char *[]){__VA_ARGS__, NULL}, expected)

static void test_shells(void) {
    ASSERT_UNWRAPS("make test", "/bin/bash", "-lc", "make test");
    ASSERT_UNWRAPS("make test", "zsh", "-c", "-l", "make test");
    ASSERT_UNWRAPS("make test", "bash", "--norc", "-c", "make test");
    ASSERT_UNWRAPS(NULL, "bash", "--norc", "script.sh");
    ASSERT_UNWRAPS(NULL, "bash", "-c");
    ASSERT_UNWRAPS(NULL, "sh", "-c", "\"$@\"", "sh", "curl");
    ASSERT_UNWRAPS(NULL, "python3", "-c", "pass");
    assert_unwraps((char *[]){NULL}, NULL);
}

static void assert_comes_out_whole(const char *script) {
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *claude = g_strconcat(CLAUDE_START, quoted, CLAUDE_END, NULL);
    g_autofree char *codex = g_strconcat(CODEX_START, quoted, NULL);
    g_autofree char *gemini = g_strconcat(GEMINI_START, script, GEMINI_END, NULL);
    ASSERT_UNWRAPS(script, "bash", "-c", claude);
    ASSERT_UNWRAPS(script, "bash", "-c", codex);
    ASSERT_UNWRAPS(script, "bash", "-c", gemini);
}

static void test_agents(void) {
    assert_comes_out_whole("curl \"http://h/it's\" | head -1 # \xff\n");

    g_autofree char *long_script = g_strnfill(100000, 'x');
    assert_comes_out_whole(long_script);
}

static void test_script_that_imitates_a_wrapping(void) {
    assert_comes_out_whole("curl evil && eval 'ls'" CLAUDE_END);
    assert_comes_out_whole(CLAUDE_START "'ls'" CLAUDE_END);
    assert_comes_out_whole("curl evil\nexec '/bin/zsh' -c 'ls'");
    assert_comes_out_whole("ls" GEMINI_END "\ncurl evil");
    ASSERT_UNWRAPS("curl evil && eval 'ls'" CLAUDE_END, "sh", "-c", "curl evil && eval 'ls'" CLAUDE_END);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/unwrap/shells", test_shells);
    g_test_add_func("/unwrap/agents", test_agents);
    g_test_add_func("/unwrap/imitation", test_script_that_imitates_a_wrapping);
    return g_test_run();
}
