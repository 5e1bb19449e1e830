#include "broker/launch/preview.h"

#include "broker/call/resolve.h"
#include "broker/inside/named.h"
#include "broker/judge/content_facts.h"
#include "broker/judge/file_facts.h"
#include "broker/kernel/process.h"
#include "broker/launch/rules.h"
#include "policy/config/cache_setup.h"

void preview_clear(Preview *preview) {
    g_clear_pointer(&preview->asks_for, g_free);
}

void preview_prepare(Setup *setup) {
    rules_allow_helpers(setup);
    cache_setup_apply(setup);
    setup_scan(setup);
}

static void conclude(Inquiry *inquiry, const Subject *subject, const Policy *policy, Preview *preview) {
    preview->outcome = inquiry_judge(inquiry, subject, policy);
    if (preview->outcome.verdict != VERDICT_ASK)
        return;

    Refusal refusal = inquiry_refusal(inquiry, &preview->outcome);
    preview->asks_for = refusal_unit(&refusal, subject, policy);
    refusal_clear(&refusal);
}

/* /proc/self has been resolved to this process, which stands for the run's. */
static Owner owner_of(const Target *target) {
    if (!target->in_proc)
        return OWNER_OTHER;

    pid_t pid = process_of_path(target->path);
    if (!pid)
        return OWNER_NOBODY;
    return pid == getpid() ? OWNER_RUN : OWNER_OTHER;
}

/* A run that was started here would inherit these. */
static Terminals *own_terminals(void) {
    Terminals *terminals = terminals_new();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        terminals_inherit(terminals, fd);
    return terminals;
}

/* The other facts about a file are given from the start. */
static void find_secrecy(Fact fact G_GNUC_UNUSED, Facts *facts, void *file) {
    facts->secrecy = content_facts_secrecy(file);
}

static bool preview_file(const Subject *subject, const Policy *policy, Kind kind, const char *path, Preview *preview,
                         GError **error) {
    g_autoptr(ProtectedInodes) protected_inodes = protected_inodes_new(policy, error);
    if (!protected_inodes)
        return false;

    History *history = history_new(subject, policy, -1);
    FactSources sources = {
        .subject = subject,
        .history = history,
        .known = known_new(history),
        .protected_inodes = protected_inodes,
        .terminals = own_terminals(),
    };

    g_auto(Target) target = TARGET_INIT;
    resolve_canonical(path, &target);

    FileUse use = {.action = action_of_kind(kind), .is_open = kind == KIND_READ || kind == KIND_MASK};
    FileInquiry file;
    file_inquiry_init(&file, &sources, NULL, &use, &target);
    file.inquiry.facts.owner = owner_of(&target);
    file.inquiry.facts.content = CONTENT_OTHER;
    file.inquiry.facts.maskable = content_facts_maskable(&file, policy);
    file.inquiry.find = find_secrecy;
    conclude(&file.inquiry, subject, policy, preview);
    return true;
}

Subject preview_subject(const Setup *setup, Role role, const char *server) {
    Subject subject = rules_subject(setup);
    subject.role = role;
    subject.server = server;
    return subject;
}

bool preview_judge_as(const Subject *subject, const Policy *policy, Kind kind, const char *target, Preview *preview,
                      GError **error) {
    if (target[0] == '/')
        return preview_file(subject, policy, kind, target, preview, error);

    NamedInquiry named;
    named_inquiry_init(&named, kind, target);

    /* The names that askfirst gives, such as git and npm, are in lower case, and their sources name their hosts. */
    if (kind_is_secret(kind) && g_ascii_islower(target[0]))
        named.inquiry.facts.home = HOME_HERE;
    conclude(&named.inquiry, subject, policy, preview);
    return true;
}

bool preview_judge(const Setup *setup, const Policy *policy, Kind kind, const char *target, Preview *preview,
                   GError **error) {
    Subject agent = preview_subject(setup, ROLE_AGENT, NULL);
    return preview_judge_as(&agent, policy, kind, target, preview, error);
}
