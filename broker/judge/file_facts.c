#include "broker/judge/file_facts.h"

#include "base/path.h"
#include "broker/judge/content_facts.h"
#include "broker/judge/random_names.h"
#include "broker/kernel/process.h"
#include "policy/config/device.h"

bool open_flags_read(int flags) {
    return (flags & O_ACCMODE) != O_WRONLY;
}

bool open_flags_write(int flags) {
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

/* Whether the path named a descriptor, as /dev/stdout does, that already gives all that the open asks for. */
static bool is_held(const FileUse *use, const Target *target) {
    int held = target->held_flags;
    if (!use->is_open || (held & O_PATH) || (held & O_ACCMODE) == O_ACCMODE)
        return false;
    if (open_flags_read(use->open_flags) && !open_flags_read(held))
        return false;
    return !open_flags_write(use->open_flags) || open_flags_write(held);
}

/*
 * Looking at the directories above costs a stat for each. In the project, and where the kernel lets the run read
 * anyway, a second name for a protected directory would add nothing, so there it is left out.
 */
static bool could_lie_in_protected(const FactSources *sources, Action action, const char *path) {
    const char *project = sources->subject->project;
    if (action == ACTION_CONNECT_SOCKET)
        return true;
    if (project && path_within(path, project))
        return false;
    return action_changes_file(action) || !sources->floor || !floor_reads(sources->floor, path);
}

static void gather_protection(const FactSources *sources, Action action, const Target *target, Facts *facts) {
    const ProtectedInodes *inodes = sources->protected_inodes;
    if (!target->missing)
        facts->protection = protected_inodes_find(inodes, &target->st);

    if (could_lie_in_protected(sources, action, target->path)) {
        Protection above = protected_inodes_find_above(inodes, target->path);
        facts->protection = MAX(facts->protection, above);
    }

    if (!action_changes_file(action))
        return;
    facts->above_protected = !target->missing && protected_inodes_has_ancestor(inodes, &target->st);
    facts->holds_floor = sources->floor && floor_writes_below(sources->floor, target->path);
}

static DeviceClass class_of_character_device(dev_t device) {
    if (floor_device_is_harmless(device) || device == DEV_PTMX)
        return DEVICE_HARMLESS;
    return device_is_terminal(device) ? DEVICE_OTHER_TERMINAL : DEVICE_ORDINARY;
}

static DeviceClass class_of_device(const FactSources *sources, const struct stat *st) {
    if (!S_ISCHR(st->st_mode))
        return DEVICE_ORDINARY;

    DeviceClass by_number = class_of_character_device(st->st_rdev);
    if (by_number != DEVICE_HARMLESS && terminals_contain(sources->terminals, st))
        return DEVICE_TERMINAL_OF_RUN;
    return by_number;
}

void file_facts_of_device_target(const char *target, Facts *facts) {
    facts->device = target;

    g_auto(GStrv) parts = g_strsplit(target, ":", -1);
    if (g_strv_length(parts) != 3 || !g_str_equal(parts[0], "char"))
        return;

    dev_t device = makedev(g_ascii_strtoull(parts[1], NULL, 10), g_ascii_strtoull(parts[2], NULL, 10));
    facts->device_class = class_of_character_device(device);
}

static void gather_device(const FactSources *sources, const struct stat *st, Facts *facts) {
    facts->device_class = class_of_device(sources, st);

    /* Only an ordinary device can belong to a driver whose number has to be looked up. */
    g_autofree char *name = facts->device_class == DEVICE_ORDINARY ? device_target(S_ISBLK(st->st_mode), st->st_rdev)
                                                                   : device_target_among(false, st->st_rdev, "");
    facts->device = g_intern_string(name);
}

static Owner owner_in_proc(const Call *call, const char *path) {
    pid_t pid = process_of_path(path);
    if (!pid)
        return OWNER_NOBODY;
    if (process_is_member(pid) <= 0)
        return OWNER_OTHER;

    Relation relation = actor_relation(call_actor(call), pid);
    if (relation == RELATION_OTHER_COMMAND)
        return OWNER_OTHER_COMMAND;
    return relation == RELATION_OWN ? OWNER_RUN : OWNER_OTHER;
}

static void find_file_fact(Fact fact, Facts *facts, void *data) {
    const FileInquiry *file = data;
    if (fact == FACT_OWNER && facts->in_proc)
        facts->owner = owner_in_proc(file->call, file->target->path);
    else if (fact == FACT_OWNER)
        facts->owner = scratch_names_owner(file->sources->scratch_names, file->call, file->target);
    else if (fact == FACT_CONTENT)
        facts->content = content_facts_content(file);
    else if (fact == FACT_SECRECY)
        facts->secrecy = content_facts_secrecy(file);
}

static mode_t type_after(const FileUse *use, const Target *target) {
    if (use->action == ACTION_PLACE)
        return use->placed_type & S_IFMT;
    if (use->action == ACTION_MAKE_DIRECTORY)
        return S_IFDIR;
    return target_type(target);
}

void file_inquiry_init(FileInquiry *file, const FactSources *sources, Call *call, const FileUse *use,
                       const Target *target) {
    *file = (FileInquiry){
        .inquiry = {.capability = {use->action, target->path}, .find = call ? find_file_fact : NULL, .data = file},
        .sources = sources,
        .call = call,
        .use = use,
        .target = target,
    };

    Facts *facts = &file->inquiry.facts;
    facts->type = type_after(use, target);
    facts->spelled = target->spelled;
    facts->is_absent = target->missing == -ENOENT;
    facts->is_made = use->is_made;
    facts->has_no_path = target->has_no_path;
    facts->is_dots = target->is_dots;
    facts->is_held = is_held(use, target);
    facts->in_proc = target->in_proc;
    facts->is_read_only = !target->missing && !(target->st.st_mode & S_IWUSR);
    if (target->has_no_path || target->in_proc)
        return;

    facts->is_lasting = !target->missing && random_names_is_foreign(target->path);
    if (use->action == ACTION_READ)
        facts->ssh_file = ssh_files_find(sources->ssh_files, call, target->path);

    mode_t present = target_type(target);
    if (S_ISCHR(present) || S_ISBLK(present)) {
        facts->is_users = target->st.st_uid == geteuid();
        gather_device(sources, &target->st, facts);
    }
    gather_protection(sources, use->action, target, facts);
}
