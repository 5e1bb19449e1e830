#include "broker/trap/browser.h"

#include "broker/vault/outside_environment.h"
#include "policy/config/identity.h"
#include "protocol/wording/words.h"

#include <signal.h>

enum { MAX_URL = 8192 };

/* A user name or a backslash could make a prompt show another host than the browser goes to. */
static bool is_plain_url(const char *url) {
    if (!g_str_has_prefix(url, "https://") && !g_str_has_prefix(url, "http://"))
        return false;
    for (const char *at = url; *at; at++)
        if (!g_ascii_isgraph(*at) || *at == '\\')
            return false;

    g_autoptr(GUri) parsed = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (!parsed || g_uri_get_userinfo(parsed))
        return false;

    const char *host = g_uri_get_host(parsed);
    return host && host[0];
}

/* The browser outlives the run, and must not inherit the broker's blocked signals. */
static void leave_broker(gpointer unused G_GNUC_UNUSED) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
}

static GStrv browser_arguments(const char *program, char **words, const char *url) {
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add(arguments, program);
    for (char **word = words + 1; *word; word++)
        g_strv_builder_add(arguments, g_str_equal(*word, "%s") ? url : *word);

    if (!g_strv_contains((const char *const *)words, "%s"))
        g_strv_builder_add(arguments, url);
    return g_strv_builder_end(arguments);
}

/* `command` is as in BROWSER: words, among which %s may stand for the URL. */
static bool start_browser(const char *project, const char *command, const char *url) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return false;

    g_autofree char *program = g_find_program_in_path(words[0]);
    if (!program || program[0] != '/' || program_could_be_planted(program, project))
        return false;

    g_auto(GStrv) argv = browser_arguments(program, words, url);

    /* xdg-open is a script, and looks a dozen programs up on PATH. */
    g_auto(GStrv) environment = outside_environment();
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    return g_spawn_async("/", argv, environment, flags, leave_broker, NULL, NULL, NULL);
}

static bool open_in_browser(const char *project, const char *url) {
    const char *choices = g_getenv("BROWSER");
    g_auto(GStrv) commands = g_strsplit(choices ? choices : "", ":", -1);
    for (char **command = commands; *command; command++)
        if (start_browser(project, *command, url))
            return true;

    return start_browser(project, "xdg-open", url);
}

/* A URL is never granted, so here alone the user's answer is for the call itself. The URL is the broker's own copy. */
Result handle_open_url(const Browser *browser, Call *call) {
    char url[MAX_URL];
    if (call_read_string(call, call->args[1], url, sizeof url) < 0 || !is_plain_url(url))
        return result_of(-EINVAL);

    access_inquire(browser->access, call, &(Inquiry){.capability = {ACTION_OPEN_URL, url}});
    const Refusal *refusal = &call->pass.refusal;
    if (!refusal->target || refusal->outcome.verdict != VERDICT_ASK)
        return result_refused();

    AskResult answer;
    int r = asker_ask(browser->asker, call, &answer);
    if (r < 0)
        return result_of(r);
    if (answer == ASK_CHANGED)
        return result_again();
    if (answer == ASK_REFUSED)
        return result_of(-EACCES);
    if (answer == ASK_APPROVED && open_in_browser(browser->asker->subject->project, url))
        return result_of(0);

    /* Nobody could be asked, or there is no browser, so the user gets the address to open by hand. */
    words_say("%s wants you to open %s", browser->asker->agent, url);
    return result_of(-EACCES);
}
