#include "broker/judge/content_facts.h"

#include "base/path.h"
#include "base/tree.h"
#include "policy/rules/git.h"
#include "policy/scan/gitconfig.h"
#include "policy/scan/gitconfig_parser.h"
#include "secrets/mask/view.h"

/* git's own files */

static GBytes *read_git_config(const Target *entry) {
    return tree_read_file(entry->unjudged.directory, entry->unjudged.name, O_NOFOLLOW, GITCONFIG_MAX_SIZE);
}

/* git, like rsync, renames a new configuration over the old one. Bytes that run nothing are kept in the call. */
static Content content_of_git_config(const FileInquiry *file) {
    const Target *lock = file->use->renamed_from;
    const Target *config = file->target;
    g_autofree char *git_dir = g_path_get_dirname(config->path);
    if (!lock || !path_below(lock->path, git_dir))
        return CONTENT_OTHER;

    g_autoptr(GBytes) before = config->missing ? g_bytes_new("", 0) : read_git_config(config);
    g_autoptr(GBytes) after = read_git_config(lock);
    if (!before || !after)
        return CONTENT_OTHER;

    Pass *pass = &file->call->pass;
    if (!gitconfig_change_is_inert(policy_guards(pass->policy), git_dir, before, after))
        return CONTENT_OTHER;

    proposal_clear(&pass->proposal);
    pass->proposal = (Proposal){.path = g_strdup(config->path), .after = {g_steal_pointer(&after), lock->st.st_mode}};
    return CONTENT_HARMLESS;
}

/*
 * git writes a link file anew and in one go, so a pipe can stand in for it. The program's name grants nothing: it only
 * decides between checking the content and asking.
 */
static Content content_of_git_link(const FileInquiry *file) {
    int flags = file->use->open_flags;
    if (!file->use->is_open || (flags & O_ACCMODE) != O_WRONLY || !(flags & (O_TRUNC | O_EXCL)))
        return CONTENT_OTHER;
    if (!file->target->missing && !S_ISREG(file->target->st.st_mode))
        return CONTENT_OTHER;

    g_autofree char *program = call_program(file->call);
    return program && git_is_program(program) ? CONTENT_DEFERRED : CONTENT_OTHER;
}

/* Files that would run later */

static Version version_of_target(const Target *target) {
    if (target->missing)
        return (Version){0};
    if (target_is_entry(target))
        return version_of_entry(target->unjudged.directory, target->unjudged.name);
    return version_of_fd(target->unjudged.fd);
}

/* Takes `after`. */
static Content compare_with_known(const FileInquiry *file, Version after) {
    Known *known = file->sources->known;
    const Target *target = file->target;
    Proposal *proposal = &file->call->pass.proposal;
    proposal_clear(proposal);
    proposal->after = after;
    if (!after.content || !S_ISREG(after.mode))
        return CONTENT_OTHER;

    proposal->path = g_strdup(target->path);
    proposal->before = target->missing ? known_removed(known, target->path) : version_of_target(target);
    known_add(known, target->path, &proposal->before);
    return known_contains(known, target->path, &after) ? CONTENT_HARMLESS : CONTENT_OTHER;
}

/* Letting others write the file is a change that no content can vouch for. */
static Content content_after_chmod(const FileInquiry *file) {
    mode_t mode = *file->use->new_mode & ALLPERMS;
    if (mode & ~file->target->st.st_mode & (S_IWGRP | S_IWOTH | S_ISUID | S_ISGID))
        return CONTENT_OTHER;

    Version after = version_of_target(file->target);
    after.mode = (after.mode & S_IFMT) | mode;
    return compare_with_known(file, after);
}

static Content content_of_open(const FileInquiry *file) {
    const Drafts *drafts = file->sources->drafts;
    const Target *target = file->target;
    if (!drafts_have_room(drafts))
        return CONTENT_OTHER;
    if (!target->missing && (target->st.st_size > MAX_VERSION_SIZE || target->st.st_nlink == 0))
        return CONTENT_OTHER;

    /* This reads the recent commits in any case, so that a draft from a checkout is settled with no delay. */
    bool has_past = known_has_past(file->sources->known, target->path);
    if (!drafts_nobody_is_asked(drafts))
        return CONTENT_DEFERRED;

    /* Where a draft is all but sure to be refused, the program had better hear so from its open. */
    bool may_become_known = target->missing ? has_past : file->use->open_flags & O_TRUNC;
    return may_become_known ? CONTENT_DEFERRED : CONTENT_OTHER;
}

Content content_facts_content(const FileInquiry *file) {
    const FileUse *use = file->use;
    const Target *target = file->target;
    if (use->action == ACTION_PLACE && git_is_config(target->path, file->sources->subject->git_dir))
        return content_of_git_config(file);
    if (git_is_link_file(target->path))
        return content_of_git_link(file);

    if (target->is_draft)
        return CONTENT_OTHER;
    if (use->draft)
        return compare_with_known(file, version_copy(use->draft));
    if (use->renamed_from)
        return compare_with_known(file, version_of_target(use->renamed_from));
    if (use->new_mode)
        return content_after_chmod(file);
    return use->is_open ? content_of_open(file) : CONTENT_OTHER;
}

/* Secrets */

/* Through a second name, the run could read what the user later writes into the file. */
static bool is_lone_file(const Target *target) {
    return target && S_ISREG(target_type(target)) && target->st.st_nlink == 1;
}

Secrecy content_facts_secrecy(const FileInquiry *file) {
    const FactSources *sources = file->sources;
    const Target *target = file->target;
    if (file->use->action == ACTION_PLACE && !is_lone_file(file->use->renamed_from))
        return SECRECY_SECRET;

    /* Nobody is asked about reading a file that is missing, so there `why` speaks of a secret that may come. */
    if (target->missing)
        return action_changes_file(file->use->action) ? SECRECY_NONE : SECRECY_SECRET;

    g_auto(Version) version = version_of_target(target);
    if (!version.content || !S_ISREG(version.mode))
        return SECRECY_SECRET;
    if (sources->own_secrets && own_secrets_contain(sources->own_secrets, &target->st, &version))
        return SECRECY_NONE;
    return known_is_committed(sources->known, target->path, &version) ? SECRECY_NONE : SECRECY_SECRET;
}

/* git would commit or stash the stand-ins, and a later checkout would put them in the real values' place. */
static bool is_read_by_git(const FileInquiry *file) {
    g_autofree char *program = file->call ? call_program(file->call) : NULL;
    return program && git_is_program(program);
}

Maskable content_facts_maskable(const FileInquiry *file, const Policy *policy) {
    const Target *target = file->target;
    if (!file->use->is_open || action_changes_file(file->use->action))
        return MASKABLE_NOT;
    if (!S_ISREG(target_type(target)) || target->st.st_size > VIEW_MAX_SIZE)
        return MASKABLE_NOT;

    SecretForm form = secret_form_of(policy, target->path);
    if (form == FORM_DOTENV && is_read_by_git(file))
        return MASKABLE_NOT;
    return form == FORM_UNKNOWN ? MASKABLE_UNKNOWN_FORM : MASKABLE_KNOWN_FORM;
}
