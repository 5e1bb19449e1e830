/* The command lines that are classified. The input is one, with a line for each argument. */
#include "broker/judge/intent.h"
#include "broker/kernel/process.h"
#include "policy/rules/package.h"
#include "tests/fuzz/fuzz.h"

static GStrv command_line;

/* The linker puts these in the place of the functions that read /proc. */
GStrv __wrap_process_strings(pid_t tid, const char *file);
GStrv __wrap_process_strings(pid_t tid G_GNUC_UNUSED, const char *file G_GNUC_UNUSED) {
    return g_strdupv(command_line);
}

int __wrap_process_is_member(pid_t tid);
int __wrap_process_is_member(pid_t tid) {
    return tid == getpid();
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    command_line = g_strsplit(text, "\n", -1);

    /* A deed is one that its kind of call can lead to. */
    Deed deed = intent_of_thread(getpid(), KIND_NET, "example.org");
    g_assert_true(deed == DEED_UNSTATED || deed == DEED_UPLOAD || deed == DEED_PUSH);
    deed = intent_of_thread(getpid(), KIND_READ, "/");
    g_assert_true(deed == DEED_UNSTATED || deed == DEED_DELETE);
    deed = intent_of_thread(getpid(), KIND_READ, "/no/key");
    g_assert_true(deed == DEED_UNSTATED || (deed == DEED_UPLOAD && strstr(text, "key")));

    /* No program outside the agent's installation passes for a part of its package. */
    if (package_comes_with("/opt/node_modules/@acme/agent/cli.js", text))
        g_assert_true(g_str_has_prefix(text, "/opt/node_modules/") && strstr(text, "/@acme/agent"));

    g_strfreev(command_line);
    return 0;
}
