/* Opens a URL outside the run, each time that the user agrees. Logging in needs this. */
#include "broker/trap/dispatch.h"
#include "broker/trap/handlers.h"
#include "policy/config/identity.h"
#include "protocol/wording/words.h"

#include <signal.h>
#include <string.h>

enum { MAX_URL = 8192 };

/* A user name or a backslash could make a prompt show another host than the browser goes to. */
static bool is_plain_url(const char *url) {
    for (const char *at = url; *at; at++)
        if (!g_ascii_isgraph(*at) || *at == '\\')
            return false;
    g_autoptr(GUri) parsed = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    return parsed && (g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://")) &&
           !g_uri_get_userinfo(parsed) && g_uri_get_host(parsed) && g_uri_get_host(parsed)[0];
}

static void leave_broker(gpointer unused G_GNUC_UNUSED) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
}

/* `command` is as in BROWSER: words, among which %s may stand for the URL. */
static bool start_browser(const Setup *setup, const char *command, const char *url) {
    g_auto(GStrv) words = NULL;
    g_autofree char *program =
        g_shell_parse_argv(command, NULL, &words, NULL) ? g_find_program_in_path(words[0]) : NULL;
    if (!program || program[0] != '/' || program_could_be_planted(program, setup->project))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    for (char **word = words + 1; *word; word++)
        g_strv_builder_add(builder, g_str_equal(*word, "%s") ? url : *word);
    if (!g_strv_contains((const char *const *)words, "%s"))
        g_strv_builder_add(builder, url);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return g_spawn_async("/", argv, NULL,
                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                         leave_broker, NULL, NULL, NULL);
}

static bool open_in_browser(const Setup *setup, const char *url) {
    g_auto(GStrv) commands = g_strsplit(g_getenv("BROWSER") ?: "", ":", -1);
    for (char **command = commands; *command; command++)
        if (start_browser(setup, *command, url))
            return true;
    return start_browser(setup, "xdg-open", url);
}

long handle_open_url(Call *call) {
    char url[MAX_URL];
    if (call_read_string(call, call->args[1], url, sizeof url) < 0 || !is_plain_url(url))
        return -EINVAL;
    need_clear(&call->need);
    call->need = (Need){.kind = KIND_URL, .target = g_strdup(url), .path = g_strdup(url)};
    call_policy(call);
    long r = dispatch_ask(call);
    if (r != CALL_DENIED)
        return r;

    /* The answer is for this call alone, so it comes as an outcome and not as a grant. */
    if (g_str_equal(call->need.by, "approved") && open_in_browser(call->broker->setup, url))
        return 0;
    if (!g_str_equal(call->need.by, "refused"))
        words_say("%s wants you to open %s", call->broker->setup->agent, url);
    return -EACCES;
}
