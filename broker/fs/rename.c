/* rename and its variants. They need write access at both ends, since a file takes on the rights of its new name. */
#include "base/path.h"
#include "base/tree.h"
#include "broker/call/resolve.h"
#include "broker/fs/carried.h"
#include "broker/fs/entry.h"
#include "broker/fs/lingering.h"
#include "broker/fs/masks.h"
#include "broker/fs/saving.h"
#include "broker/fs/secret_write.h"
#include "broker/fs/store_links.h"
#include "policy/rules/scratch.h"
#include "policy/rules/temp_names.h"
#include "protocol/wording/words.h"

#include <stdio.h>

/* One direction of a rename. An exchange has two. */
typedef struct {
    Judged from;
    Judged to;
} Move;

static Result judge_move(const Files *files, Call *call, Target *from, Target *to, unsigned flags, Move *move) {
    FileUse placing = {.action = ACTION_PLACE, .placed_type = target_type(from)};
    if (!(flags & ~RENAME_NOREPLACE))
        placing.renamed_from = from;

    /* Both ends are judged, so that nobody is asked about one when the other is denied. */
    bool may_move = access_file(files->access, call, (FileUse){.action = ACTION_MOVE}, from, &move->from);
    bool may_place = access_file(files->access, call, placing, to, &move->to);
    if (!may_move || !may_place)
        return result_refused();

    if (!S_ISDIR(target_type(from)) || from->is_dots || to->is_dots)
        return result_of(0);
    return carried_check(files, call, &move->from, from->path, to->path);
}

/* Nobody is asked about a rename that would fail anyway. The checks are in the kernel's order. */
static Result refuse_rename(const Target *from, const Target *to, unsigned flags) {
    if (!targets_are_on_one_device(from, to))
        return result_of(-EXDEV);
    if (from->is_dots)
        return result_of(-EBUSY);
    if (to->is_dots)
        return result_of(flags & RENAME_NOREPLACE ? -EEXIST : -EBUSY);

    if (from->missing)
        return result_of(from->missing);
    if (to->missing && (to->missing != -ENOENT || (flags & RENAME_EXCHANGE)))
        return result_of(to->missing);
    if (!to->missing && (flags & RENAME_NOREPLACE))
        return result_of(-EEXIST);

    int r = target_check_permissions(from, W_OK);
    if (r < 0)
        return result_of(r);
    return refuse_unless_doomed(to, W_OK);
}

static bool changes_nothing(const Target *from, const Target *to, unsigned flags) {
    if (from->missing || from->is_dots || to->is_dots)
        return true;
    if (!targets_are_on_one_device(from, to))
        return true;
    if (to->missing)
        return false;

    bool is_same_file = from->st.st_dev == to->st.st_dev && from->st.st_ino == to->st.st_ino;
    return is_same_file || (flags & RENAME_NOREPLACE);
}

static int rename_and_record(const Files *files, const Judged *from, const Judged *to, unsigned flags) {
    bool is_exchange = flags & RENAME_EXCHANGE;
    bool has_effect = !changes_nothing(from->target, to->target, flags);

    g_auto(Edit) edit = edit_begin(files->recorder);
    if (has_effect)
        saving_before_move(files, &edit, from, to);
    if (has_effect && is_exchange)
        saving_before_move(files, &edit, to, from);
    else if (has_effect)
        saving_before(files, &edit, to, LOSES_NAME);

    int r = negative_errno(renameat2(from->directory, from->name, to->directory, to->name, flags));
    edit_end(&edit);
    if (r < 0 || !has_effect)
        return r;

    saving_after_move(files, from, to);
    if (is_exchange)
        saving_after_move(files, to, from);
    return 0;
}

/* The run may still hold the renamed file open, so the guarded name goes to a copy of the bytes that were checked. */
static int install_checked_copy(const Move *move, const char *temporary, const Version *version) {
    const Judged *to = &move->to;
    int r = version_create(version, to->directory, temporary);
    if (r < 0)
        return r;

    r = negative_errno(renameat(to->directory, temporary, to->directory, to->name));
    if (r < 0) {
        unlinkat(to->directory, temporary, 0);
        return r;
    }

    return negative_errno(unlinkat(move->from.directory, move->from.name, 0));
}

static Result replace_with_content(const Files *files, Call *call, const Move *move, const Version *content,
                                   unsigned flags) {
    const Target *from = move->from.target;
    const Target *to = move->to.target;
    if (!targets_are_on_one_device(from, to))
        return result_of(-EXDEV);
    if (changes_nothing(from, to, flags))
        return result_of(flags & RENAME_NOREPLACE ? -EEXIST : 0);

    if (from->ends_in_slash || to->ends_in_slash)
        return result_of(-ENOTDIR);

    /* The old name is removed after the new one was given, so that must not be bound to fail. */
    int r = target_check_permissions(from, W_OK);
    if (r < 0)
        return result_of(r);

    /*
     * The copy may hold real secrets, and a killed broker leaves it behind. So it is named like an editor's copy, which
     * is guarded along with a secret file. For other files only the claim keeps the run from opening it.
     */
    g_autofree char *temporary = path_new_sibling_name(move->to.name);
    g_autofree char *folder = g_path_get_dirname(to->path);
    g_autofree char *temporary_path = g_build_filename(folder, temporary, NULL);
    if (!claims_take(files->access->claims, call, temporary_path, CLAIM_EXCLUSIVE))
        return result_refused();

    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before(files, &edit, &move->from, LOSES_NAME);
    saving_before(files, &edit, &move->to, LOSES_NAME);
    if (edit.touches)
        edit_touch(&edit, temporary_path, move->to.directory, temporary, LOSES_NOTHING);
    return result_of(install_checked_copy(move, temporary, content));
}

/* A file that the run has renamed to a secret's name holds nothing that it could not read before. */
static void note_own_secret(const Files *files, const Judged *entry) {
    if (entry->outcome.reason != REASON_NO_SECRET)
        return;

    AUTO_FD int pin = openat(entry->directory, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (pin >= 0)
        own_secrets_add(files->access->sources.own_secrets, pin);
}

/*
 * A refused directory must not stay where it has arrived. If the run has taken its old name meanwhile, it gets a free
 * one beside that. It is removed only if the run has also removed the folder that it came from.
 */
static void move_back(const Judged *from, const Judged *to, unsigned flags) {
    if (renameat2(to->directory, to->name, from->directory, from->name, flags & RENAME_EXCHANGE) == 0)
        return;

    g_autofree char *spare = g_strdup_printf("askfirst-refused-%08x", g_random_int());
    if (renameat2(to->directory, to->name, from->directory, spare, RENAME_NOREPLACE) == 0) {
        words_say("%s could not be moved, and is now called %s", from->target->path, spare);
        return;
    }

    tree_remove(to->directory, to->name);
    words_say("%s held a guarded file and could not be moved back, so it was removed", to->target->path);
}

/*
 * Where the floor lets a run create files, it can slip one into a directory after that was checked. So once such a
 * directory has arrived out of the floor's reach it is checked again, and moved back if it is refused.
 */
static Result confirm_move(const Files *files, Call *call, const Move *move, unsigned flags) {
    const Judged *from = &move->from;
    const Judged *to = &move->to;
    if (!S_ISDIR(target_type(from->target)))
        return result_of(0);
    if (!floor_writes(files->floor, from->target->path) || floor_writes(files->floor, to->target->path))
        return result_of(0);

    Result confirmed = carried_check(files, call, to, from->target->path, to->target->path);
    if (result_succeeded(confirmed))
        return confirmed;

    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before(files, &edit, to, LOSES_NOTHING);
    move_back(from, to, flags);
    return confirmed;
}

/*
 * A folder takes along the files that were deleted from it, and outside the user's data nothing would keep the run from
 * changing one that lingers. On this errno, programs copy the folder.
 */
static int prepare_move(const Files *files, const Judged *from, const Judged *to) {
    int r = store_links_before_move(files, from, to);
    if (r < 0 || !S_ISDIR(target_type(from->target)))
        return r;

    bool is_watched = judged_is_users_data(files->access, to) && !floor_writes(files->floor, to->target->path);
    if (!is_watched && lingering_may_be_in(from->target->path))
        return -EXDEV;

    lingering_note_move(from->target->path, to->target->path);
    return 0;
}

static Result carry_out(const Files *files, Call *call, const Move *move, unsigned flags) {
    const Judged *from = &move->from;
    const Judged *to = &move->to;

    /* In /tmp a name may have been allowed for being absent, and another program can take it at any moment. */
    if (from->target->missing && scratch_is_top(from->target->path))
        return result_of(from->target->missing);
    bool must_be_new = to->target->missing == -ENOENT && scratch_is_top(to->target->path);
    if (must_be_new && (flags & RENAME_EXCHANGE))
        return result_of(-ENOENT);

    int r = prepare_move(files, from, to);
    if (r == 0 && (flags & RENAME_EXCHANGE))
        r = prepare_move(files, to, from);
    if (r < 0)
        return result_of(r);

    unsigned safe_flags = must_be_new ? flags | RENAME_NOREPLACE : flags;
    r = rename_and_record(files, from, to, safe_flags);
    if (r < 0)
        return r == -EEXIST && safe_flags != flags ? result_again() : result_of(r);

    entry_note_made(files, to);
    note_own_secret(files, to);
    Result confirmed = confirm_move(files, call, move, flags);
    if (!result_succeeded(confirmed) || !(flags & RENAME_EXCHANGE))
        return confirmed;

    entry_note_made(files, from);
    return confirm_move(files, call, &(Move){.from = *to, .to = *from}, flags);
}

/* No copy can take part in an exchange. On EINVAL, programs go on to a plain rename. */
static Result exchange_unless_masked(const Files *files, Call *call, const Move *move, unsigned flags) {
    g_auto(Version) there = {0};
    g_auto(Version) back = {0};
    int r = secret_write_check_arrival(files, &move->from, &move->to, &there);
    if (r == 0)
        r = secret_write_check_arrival(files, &move->to, &move->from, &back);
    if (r < 0)
        return result_of(r);

    if (there.content || back.content)
        return result_of(-EINVAL);
    return carry_out(files, call, move, flags);
}

/* A file that takes a secret file's place may be an edited copy of its masked view. */
static Result carry_out_unmasked(const Files *files, Call *call, const Move *move, unsigned flags) {
    if (changes_nothing(move->from.target, move->to.target, flags))
        return carry_out(files, call, move, flags);

    /* A temporary name holds what the run has just written. */
    g_auto(GStrv) owners = temp_name_owners(move->from.target->path);
    if (!owners)
        masks_before_change(files->masks, call, &move->from);
    masks_before_change(files->masks, call, &move->to);
    if (flags & RENAME_EXCHANGE)
        return exchange_unless_masked(files, call, move, flags);

    g_auto(Version) real = {0};
    int r = secret_write_check_arrival(files, &move->from, &move->to, &real);
    if (r < 0)
        return result_of(r);
    if (real.content)
        return replace_with_content(files, call, move, &real, flags);
    return carry_out(files, call, move, flags);
}

/* Nothing is changed or allowed here: the draft is judged at its new path before the run's next call. */
static bool rename_draft(const Files *files, const Call *call, const Target *from, const Target *to, unsigned flags) {
    if (flags || !from->missing || drafts_are_done(files->access->sources.drafts))
        return false;
    if (!to->missing && !S_ISREG(to->st.st_mode))
        return false;
    if (!access_takes_drafts(files->access, call, to))
        return false;
    return drafts_rename(files->access->sources.drafts, from->path, to->path);
}

static Result rename_targets(const Files *files, Call *call, Target *from, Target *to, unsigned flags) {
    if (rename_draft(files, call, from, to, flags))
        return result_of(0);

    Move move;
    Result judged = judge_move(files, call, from, to, flags, &move);
    if (result_succeeded(judged) && (flags & RENAME_EXCHANGE))
        judged = judge_move(files, call, to, from, flags, &(Move){0});

    if (judged.type == RESULT_REFUSED)
        return refuse_rename(from, to, flags);
    if (!result_succeeded(judged))
        return judged;

    if (move.to.outcome.reason == REASON_CHECKED_CONTENT)
        return replace_with_content(files, call, &move, &call->pass.proposal.after, flags);
    return carry_out_unmasked(files, call, &move, flags);
}

static Result rename_at(const Files *files, Call *call, int old_dirfd, guint64 old_path, int new_dirfd,
                        guint64 new_path, unsigned flags) {
    /* The kernel objects to flags before it looks at the paths, so a call with no paths tells whether it does. */
    if (flags && renameat2(-1, "", -1, "", flags) < 0 && errno == EINVAL)
        return result_of(-EINVAL);

    g_auto(Target) from = TARGET_INIT;
    int r = resolve_entry_at(call, old_dirfd, old_path, &from);
    if (r < 0)
        return result_of(r);

    g_auto(Target) to = TARGET_INIT;
    r = resolve_entry_at(call, new_dirfd, new_path, &to);
    if (r < 0)
        return result_of(r);

    return rename_targets(files, call, &from, &to, flags);
}

Result handle_rename(const Files *files, Call *call) {
    return rename_at(files, call, AT_FDCWD, call->args[0], AT_FDCWD, call->args[1], 0);
}

Result handle_renameat(const Files *files, Call *call) {
    const guint64 *args = call->args;
    return rename_at(files, call, (int)args[0], args[1], (int)args[2], args[3], 0);
}

Result handle_renameat2(const Files *files, Call *call) {
    const guint64 *args = call->args;
    return rename_at(files, call, (int)args[0], args[1], (int)args[2], args[3], args[4]);
}
