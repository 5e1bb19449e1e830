#include "broker/judge/access.h"

#include "base/path.h"
#include "broker/judge/content_facts.h"
#include "broker/judge/deeds.h"
#include "broker/judge/random_names.h"
#include "policy/rules/scratch.h"

static void note_refusal(Call *call, const Inquiry *inquiry, const Outcome *outcome) {
    Refusal *refusal = &call->pass.refusal;
    if (refusal->target && refusal->outcome.verdict >= outcome->verdict)
        return;

    refusal_clear(refusal);
    *refusal = inquiry_refusal(inquiry, outcome);
}

/*
 * A thread ID can be reused, so what was read by it counts only while the call is live. That is checked wherever the
 * broker is about to do more than to open something for the caller alone.
 */
static bool must_be_live(const Inquiry *inquiry, const Outcome *outcome) {
    if (outcome->kind == KIND_READ || outcome->reason == REASON_HARMLESS_DEVICE)
        return false;
    return inquiry->capability.action != ACTION_CARRY;
}

static bool is_allowed(const Access *access, Call *call, Inquiry *inquiry, Outcome *outcome) {
    Subject subject = actor_subject(call_actor(call), access->sources.subject);
    *outcome = inquiry_judge(inquiry, &subject, call->pass.policy);
    if (outcome->verdict != VERDICT_ALLOW) {
        note_refusal(call, inquiry, outcome);
        return false;
    }

    if (outcome->rule && outcome->rule->grant) {
        g_autofree char *target = inquiry_target(inquiry, outcome);
        uses_note(access->uses, call, outcome, target);
    }
    return !must_be_live(inquiry, outcome) || call_is_live(call);
}

static bool needs_claim(const FileUse *use, const Target *target) {
    if (!action_changes_file(use->action))
        return false;
    if (target->has_no_path || target->in_proc || target->is_dots)
        return false;

    /* Opening a FIFO or a device changes nothing on disk, and can block for ever. */
    return use->action != ACTION_WRITE || target->missing || S_ISREG(target->st.st_mode);
}

static ClaimType type_of_claim(const FileUse *use, const Target *target) {
    if (use->action == ACTION_MOVE || use->action == ACTION_PLACE)
        return CLAIM_EXCLUSIVE;

    /* A new name in /tmp looks like somebody else's until the call that makes it has noted it as the run's. */
    if (target->missing && scratch_is_top(target->path))
        return CLAIM_EXCLUSIVE;
    return CLAIM_SHARED;
}

static Judged judged_of(Target *target, Outcome outcome) {
    const Pin *pin = &target->unjudged;
    return (Judged){target, pin->fd, pin->directory, pin->name, outcome};
}

/* The kernel calls a file that was made with no name "#" and its inode's number. */
static void unmask_draft(Drafts *drafts, Target *target) {
    if (target_is_entry(target) || target->has_no_path || target_name(target)[0] != '#')
        return;

    char *path = drafts_path_of_inode(drafts, &target->st);
    if (!path)
        return;

    g_free(target->path);
    target->path = path;
    target->is_draft = true;
}

static Meeting meeting_of(const FileUse *use, const Outcome *outcome) {
    if (outcome->reason == REASON_DRAFT)
        return MEETING_REWRITE;
    if (use->action == ACTION_MOVE || use->action == ACTION_REMOVE_DIRECTORY)
        return MEETING_TREE;
    return MEETING_PATH;
}

bool access_file(const Access *access, Call *call, FileUse use, Target *target, Judged *judged) {
    unmask_draft(access->sources.drafts, target);
    if (needs_claim(&use, target) && !claims_take(access->claims, call, target->path, type_of_claim(&use, target)))
        return false;

    FileInquiry file;
    file_inquiry_init(&file, &access->sources, call, &use, target);
    file.inquiry.facts.maskable = content_facts_maskable(&file, call->pass.policy);
    Outcome outcome;
    bool may_go_on = is_allowed(access, call, &file.inquiry, &outcome);
    if (call->pass.refusal.target)
        deeds_note(&call->pass.refusal, &use, target);

    /* What is at the path depends on the user's answer about its draft, so the call has to wait for that. */
    if (!use.draft && drafts_are_met(access->sources.drafts, meeting_of(&use, &outcome), target->path)) {
        call->pass.meets_draft = true;
        return false;
    }
    if (!may_go_on)
        return false;

    if (action_changes_file(use.action))
        history_before_change(access->sources.history, target->path);
    if (target->missing && outcome.rule && outcome.rule->is_file)
        random_names_note_made(target->path);

    *judged = judged_of(target, outcome);
    return true;
}

bool access_takes_drafts(const Access *access, const Call *call, const Target *target) {
    Inquiry inquiry = {
        .capability = {ACTION_WRITE, target->path},
        .facts = {.type = S_IFREG, .owner = OWNER_OTHER, .content = CONTENT_DEFERRED, .secrecy = SECRECY_NONE},
    };
    Subject subject = actor_subject(call_actor(call), access->sources.subject);
    return inquiry_judge(&inquiry, &subject, call->pass.policy).reason == REASON_DRAFT;
}

typedef struct {
    Owner (*find)(int pin, void *data);
    void *data;
    int pin;
} ServerSearch;

static void find_server(Fact fact G_GNUC_UNUSED, Facts *facts, void *data) {
    const ServerSearch *search = data;
    facts->owner = search->find(search->pin, search->data);
}

bool access_socket_file(const Access *access, Call *call, Target *target, Owner (*find)(int pin, void *data),
                        void *data, Judged *judged) {
    FileUse use = {.action = ACTION_CONNECT_SOCKET};
    FileInquiry file;
    file_inquiry_init(&file, &access->sources, call, &use, target);

    ServerSearch search = {find, data, target->unjudged.fd};
    file.inquiry.find = find_server;
    file.inquiry.data = &search;
    Outcome outcome;
    if (!is_allowed(access, call, &file.inquiry, &outcome))
        return false;

    *judged = judged_of(target, outcome);
    return true;
}

bool access_carried(const Access *access, Call *call, const char *path, mode_t type) {
    /* Nothing is known of such a path but its name, so no exception that rests on another fact applies. */
    Inquiry inquiry = {
        .capability = {ACTION_CARRY, path},
        .facts = {.type = type, .owner = OWNER_OTHER, .content = CONTENT_OTHER, .secrecy = SECRECY_SECRET},
    };
    return access_inquire(access, call, &inquiry);
}

bool access_inquire(const Access *access, Call *call, Inquiry *inquiry) {
    Outcome outcome;
    return is_allowed(access, call, inquiry, &outcome);
}

bool access_may_have_changed(const Access *access, Call *call) {
    const Pass *pass = &call->pass;
    if (pass->contested_path) {
        claims_await(access->claims, pass->contested_path);
        return true;
    }
    if (!pass->unknown_scratch)
        return false;

    /* Another thread may have made this name, and not yet have noted it as the run's. */
    const char *path = pass->refusal.target;
    if (path && scratch_root(path))
        claims_await(access->claims, path);
    return scratch_names_recall(access->sources.scratch_names, pass->unknown_scratch);
}

Result refuse_unless_doomed(const Target *target, int mode) {
    int r = target_check_permissions(target, mode);
    if (r < 0)
        return result_of(r);
    return result_refused();
}

int judged_open(const Call *call, const Judged *object, int flags) {
    if (object->target->is_open)
        return fd_steal(&object->target->unjudged.fd);
    return fd_reopen(call->listener, object->fd, flags);
}

Version judged_version(const Judged *judged) {
    if (target_is_entry(judged->target))
        return version_of_entry(judged->directory, judged->name);
    return version_of_fd(judged->fd);
}

bool judged_is_users_data(const Access *access, const Judged *judged) {
    const Target *target = judged->target;
    if (target->has_no_path || target->in_proc || target->is_dots)
        return false;
    if (target->missing && target->missing != -ENOENT)
        return false;

    const char *project = access->sources.subject->project;
    if (project && path_within(target->path, project))
        return true;

    const Rule *rule = judged->outcome.rule;
    return rule && !rule->unguarded;
}
