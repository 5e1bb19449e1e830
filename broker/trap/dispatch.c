#include "broker/trap/dispatch.h"

#include "base/places.h"
#include "broker/call/hold.h"
#include "broker/client/daemon_link.h"
#include "broker/fs/git_links.h"
#include "broker/judge/scratch.h"
#include "broker/kernel/process.h"
#include "broker/report/denials.h"
#include "policy/config/unit.h"
#include "protocol/wording/words.h"
#include "shim/mark.h"

enum { MAX_RACES = 1000 };

static GVariant *request_of(const Call *call) {
    g_autofree char *program = call_program(call);
    g_auto(GStrv) parents = process_parents(call->tid);
    g_autofree char *wider = call->need.guard || !kind_is_file(call->need.kind)
                                 ? NULL
                                 : unit_wider_folder(call->need.kind, call->need.target, call->broker->setup->project);
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "kind", kind_name(call->need.kind));
    field_bytes(&fields, "target", call->need.target);
    field_bytes(&fields, "path", call->need.path);
    field_bytes(&fields, "guard", call->need.guard);
    field_text(&fields, "warning", call->need.warning);
    field_bytes(&fields, "wider", wider);
    field_bytes(&fields, "program", program);
    g_variant_builder_add(&fields, "{sv}", "parents", g_variant_new("^aay", parents));
    return g_variant_builder_end(&fields);
}

long dispatch_ask(Call *call) {
    Hold hold;
    if (!call_is_live(call) || hold_was_interrupted(call))
        return -EACCES;
    if (call->broker->options->no_ask || !hold_begin(&hold, call, true)) {
        call->need.by = call->broker->options->no_ask ? "no-ask" : "busy";
        return CALL_DENIED;
    }
    call->need.by = denials_lapse(call->broker->denials, &call->need)
                        ?: daemon_link_ask(call->broker->link, request_of(call), call->generation, &hold.result);
    int interrupted = hold_end(&hold);
    if (interrupted == -EINTR && call->args[5] == ASKFIRST_MAY_PAUSE)
        return -ECANCELED;
    return interrupted ?: g_str_equal(call->need.by, "changed") ? CALL_AGAIN : CALL_DENIED;
}

static void record_denial(const Call *call) {
    const Need *need = &call->need;
    const Setup *setup = call->broker->setup;
    if (!call_is_live(call) || !denials_add(call->broker->denials, call))
        return;
    const char *reason = g_str_equal(need->by, "nobody")        ? "nobody can be asked here"
                         : g_str_equal(need->by, "unreachable") ? "askfirstd cannot be reached (see askfirst doctor)"
                                                                : NULL;
    if (reason) {
        g_autofree char *action = words_action(need->kind, need->target);
        g_autofree char *command = words_grant_command(setup->agent, setup->project, need->kind, need->target);
        words_say("%s may not %s, and %s; to allow it: %s", setup->agent, action, reason, command);
    }
}

void dispatch(Call *call, int number) {
    Handler handler = (size_t)number < filter_handler_count ? filter_handlers[number] : NULL;
    pointers_settle(call->broker);
    long r = handler ? CALL_AGAIN : -ENOSYS;
    for (int races = 0; r == CALL_AGAIN; races++) {
        g_clear_pointer(&call->policy, policy_unref);
        r = races < MAX_RACES ? handler(call) : -EAGAIN;
        if (CALL_IS_REFUSED(r) && scratch_recall(call)) {
            r = CALL_AGAIN;
        } else if (r == CALL_QUESTION && races == 0 && places_scratch_root(call->need.path)) {
            /* Another thread may have made this name and not yet claimed it. */
            g_rw_lock_writer_lock(&call->broker->paths);
            g_rw_lock_writer_unlock(&call->broker->paths);
            r = CALL_AGAIN;
        } else if (r == CALL_QUESTION && (r = dispatch_ask(call)) == CALL_AGAIN) {
            races = 0;
        }
    }
    if (r == CALL_DENIED) {
        record_denial(call);
        r = -EACCES;
    }
    if (r != CALL_ANSWERED)
        call_answer(call, r);
    g_clear_pointer(&call->policy, policy_unref);
    g_clear_pointer(&call->stranger, g_free);
    need_clear(&call->need);
}
