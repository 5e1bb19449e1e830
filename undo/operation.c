#include "undo/operation.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>

/* Returns a descriptor of the caller's own for the directory that holds the path. */
static int open_parent(const Operations *operations, const char *path) {
    int parent = opener_writable_parent(operations->opener, path);
    if (parent < 0)
        return parent;

    return negative_errno(fcntl(parent, F_DUPFD_CLOEXEC, 0));
}

static bool touch(const Operations *operations, Edit *edit, const char *path, int parent, Loss loss) {
    return edit_touch(edit, path, parent, name_in_parent(path), loss) || operations->may_lose;
}

/* Directories have their own modes before and after each operation, so that the true ones are recorded and moved. */
static void start(const Operations *operations) {
    opener_apply_modes(operations->opener);
}

static int finish(const Operations *operations, int result) {
    opener_apply_modes(operations->opener);
    return result;
}

static int remove_path(const Operations *operations, const char *path) {
    AUTO_FD int parent = open_parent(operations, path);
    if (parent < 0)
        return parent;

    g_auto(Edit) edit = edit_begin(operations->recorder);
    if (!touch(operations, &edit, path, parent, LOSES_NAME))
        return ERROR_CANNOT_SAVE;

    int r = negative_errno(unlinkat(parent, name_in_parent(path), 0));
    if (r == -EISDIR)
        r = negative_errno(unlinkat(parent, name_in_parent(path), AT_REMOVEDIR));
    return r;
}

int operation_remove(const Operations *operations, const char *path) {
    start(operations);
    return finish(operations, remove_path(operations, path));
}

typedef enum { MOVE_TO_FREE, MOVE_OVER, MOVE_BY_LINK } MoveKind;

/* A directory needs write permission to get another parent. */
static int rename_entry(int from_parent, const char *from, int to_parent, const char *to) {
    int r = negative_errno(renameat(from_parent, from, to_parent, to));
    g_auto(State) state = r == -EACCES ? state_read(from_parent, from, NULL) : (State){0};
    if (!S_ISDIR(state.mode))
        return r;

    mode_t mode = state.mode & ALLPERMS;
    (void)!fchmodat(from_parent, from, mode | S_IWUSR, AT_SYMLINK_NOFOLLOW);
    r = negative_errno(renameat(from_parent, from, to_parent, to));
    if (r < 0)
        (void)!fchmodat(from_parent, from, mode, AT_SYMLINK_NOFOLLOW);
    else
        (void)!fchmodat(to_parent, to, mode, AT_SYMLINK_NOFOLLOW);
    return r;
}

static int move_path(const Operations *operations, const char *from, const char *to, MoveKind kind) {
    AUTO_FD int from_parent = open_parent(operations, from);
    if (from_parent < 0)
        return from_parent;

    AUTO_FD int to_parent = open_parent(operations, to);
    if (to_parent < 0)
        return to_parent;

    /* Not every file system has RENAME_NOREPLACE. */
    const char *to_name = name_in_parent(to);
    if (kind == MOVE_TO_FREE && faccessat(to_parent, to_name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return -EEXIST;

    g_auto(Edit) edit = edit_begin(operations->recorder);
    if (!touch(operations, &edit, from, from_parent, LOSES_NOTHING))
        return ERROR_CANNOT_SAVE;
    if (!touch(operations, &edit, to, to_parent, kind == MOVE_OVER ? LOSES_NAME : LOSES_NOTHING))
        return ERROR_CANNOT_SAVE;

    if (kind == MOVE_BY_LINK)
        return negative_errno(linkat(from_parent, name_in_parent(from), to_parent, to_name, 0));
    return rename_entry(from_parent, name_in_parent(from), to_parent, to_name);
}

int operation_rename(const Operations *operations, const char *from, const char *to) {
    start(operations);
    return finish(operations, move_path(operations, from, to, MOVE_TO_FREE));
}

int operation_rename_over(const Operations *operations, const char *from, const char *to) {
    start(operations);
    return finish(operations, move_path(operations, from, to, MOVE_OVER));
}

int operation_link(const Operations *operations, const char *from, const char *to) {
    start(operations);
    return finish(operations, move_path(operations, from, to, MOVE_BY_LINK));
}

static int set_time(int parent, const char *name, const State *state) {
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, state_modified_time(state)};
    return negative_errno(utimensat(parent, name, times, AT_SYMLINK_NOFOLLOW));
}

static int set_mode_and_time(int parent, const char *name, const State *state) {
    if (!S_ISLNK(state->mode) && fchmodat(parent, name, state->mode & ALLPERMS, AT_SYMLINK_NOFOLLOW) < 0)
        return negative_errno(-1);

    return S_ISDIR(state->mode) ? 0 : set_time(parent, name, state);
}

static int fill(int file, int content) {
    int r = file_content_copy(content, file);
    if (r != -ENOSPC || !undo_store_release_reserve())
        return r;

    return file_content_copy(content, file);
}

static int create_file(int parent, const char *name, int content) {
    AUTO_FD int file = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return negative_errno(-1);

    int r = fill(file, content);
    if (r < 0)
        unlinkat(parent, name, 0);
    return r;
}

static int create_entry(int parent, const char *name, const State *state, int content) {
    if (S_ISREG(state->mode))
        return create_file(parent, name, content);
    if (S_ISDIR(state->mode))
        return negative_errno(mkdirat(parent, name, S_IRWXU));
    if (S_ISLNK(state->mode))
        return negative_errno(symlinkat(state->link, parent, name));

    return negative_errno(mknodat(parent, name, state->mode, 0));
}

static int create_path(const Operations *operations, const char *path, const State *state, int content) {
    AUTO_FD int parent = open_parent(operations, path);
    if (parent < 0)
        return parent;

    g_auto(Edit) edit = edit_begin(operations->recorder);
    if (!touch(operations, &edit, path, parent, LOSES_NOTHING))
        return ERROR_CANNOT_SAVE;

    int r = create_entry(parent, name_in_parent(path), state, content);
    if (r < 0)
        return r;

    return set_mode_and_time(parent, name_in_parent(path), state);
}

int operation_create(const Operations *operations, const char *path, const State *state, int content) {
    start(operations);
    return finish(operations, create_path(operations, path, state, content));
}

/* The file may be read-only. */
static int open_for_writing(int parent, const char *name) {
    const int flags = O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int file = negative_errno(openat(parent, name, flags));
    if (file != -EACCES)
        return file;

    g_auto(State) state = state_read(parent, name, NULL);
    if (fchmodat(parent, name, S_IRUSR | S_IWUSR, AT_SYMLINK_NOFOLLOW) < 0)
        return file;

    file = negative_errno(openat(parent, name, flags));
    (void)!fchmodat(parent, name, state.mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
    return file;
}

/* If that cannot be told, the write itself will show. */
static bool has_room_to_grow(int parent, const char *name, int content) {
    struct stat present;
    struct stat saved;
    struct statvfs disk;
    if (fstatat(parent, name, &present, AT_SYMLINK_NOFOLLOW) < 0 || fstat(content, &saved) < 0)
        return true;
    if (fstatvfs(parent, &disk) < 0 || disk.f_blocks == 0)
        return true;

    off_t growth = MIN(saved.st_size, saved.st_blocks * S_BLKSIZE) - present.st_blocks * S_BLKSIZE;
    return growth <= 0 || (guint64)growth <= disk.f_bfree * disk.f_frsize;
}

static int write_content(int parent, const char *name, int content) {
    /* Opening empties the file, which a full disk would then leave half written. */
    if (!has_room_to_grow(parent, name, content))
        undo_store_release_reserve();
    if (!has_room_to_grow(parent, name, content))
        return -ENOSPC;

    AUTO_FD int file = open_for_writing(parent, name);
    return file < 0 ? file : fill(file, content);
}

static int rewrite_path(const Operations *operations, const char *path, const State *state, int content) {
    AUTO_FD int parent = negative_errno(fcntl(opener_parent(operations->opener, path), F_DUPFD_CLOEXEC, 0));
    if (parent < 0)
        return -ENOENT;

    g_auto(Edit) edit = edit_begin(operations->recorder);
    if (!touch(operations, &edit, path, parent, content < 0 ? LOSES_NOTHING : LOSES_CONTENT))
        return ERROR_CANNOT_SAVE;

    int r = content < 0 ? 0 : write_content(parent, name_in_parent(path), content);
    if (r < 0)
        return r;

    return set_mode_and_time(parent, name_in_parent(path), state);
}

int operation_rewrite(const Operations *operations, const char *path, const State *state, int content) {
    start(operations);
    return finish(operations, rewrite_path(operations, path, state, content));
}

void operation_set_directory_time(const Operations *operations, const char *path, const State *state) {
    finish(operations, set_time(opener_parent(operations->opener, path), name_in_parent(path), state));
}
