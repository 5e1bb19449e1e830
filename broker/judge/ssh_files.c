#include "broker/judge/ssh_files.h"

#include "broker/guards/tool.h"
#include "broker/kernel/locks.h"
#include "broker/report/notices.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

struct SshFiles {
    atomic_bool is_filled; /* This spares a run that never uses ssh the lock. */

    /* tables_lock guards these. */
    GHashTable *public_files;
    GHashTable *private_keys;
};

SshFiles *ssh_files_new(void) {
    return g_new0(SshFiles, 1);
}

void ssh_files_replace(SshFiles *files, GHashTable *public_files, GHashTable *private_keys) {
    HOLD_LOCK(&tables_lock);
    g_clear_pointer(&files->public_files, g_hash_table_unref);
    g_clear_pointer(&files->private_keys, g_hash_table_unref);
    files->public_files = public_files;
    files->private_keys = private_keys;
    files->is_filled = true;
}

bool ssh_files_is_client(const char *program) {
    return g_str_has_suffix(program, "/ssh") || g_str_has_suffix(program, "/ssh-keygen");
}

static SshFile look_up(SshFiles *files, const char *path) {
    HOLD_LOCK(&tables_lock);
    if (g_hash_table_contains(files->private_keys, path))
        return SSH_FILE_CLIENTS_KEY;
    if (g_hash_table_contains(files->public_files, path))
        return SSH_FILE_PUBLIC;
    return SSH_FILE_OTHER;
}

SshFile ssh_files_find(SshFiles *files, const Call *call, const char *path) {
    if (!files || !files->is_filled)
        return SSH_FILE_OTHER;

    SshFile found = look_up(files, path);
    if (found != SSH_FILE_CLIENTS_KEY)
        return found;

    /* Any program can call itself ssh. All that it gains is a public key in place of a prompt. */
    g_autofree char *program = call ? call_program(call) : NULL;
    return program && ssh_files_is_client(program) ? found : SSH_FILE_OTHER;
}

static char *find_public_half(SshFiles *files, const char *path) {
    HOLD_LOCK(&tables_lock);
    return g_strdup(g_hash_table_lookup(files->private_keys, path));
}

int ssh_files_open_public_half(SshFiles *files, const char *path) {
    g_autofree char *half = find_public_half(files, path);
    if (!half || !half[0]) {
        notice_once("the ssh key %s cannot be used, since its public half is not known; outside askfirst, save what "
                    "ssh-keygen -y prints for it as %s.pub",
                    path, path);
        return -EACCES;
    }

    /* ssh raises an alarm over a key file that others can read. */
    AUTO_FD int fd = tool_input(half, strlen(half));
    if (fd < 0 || fchmod(fd, S_IRUSR) < 0)
        return -errno;
    return fd_steal(&fd);
}
