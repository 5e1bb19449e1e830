#include "broker/exec/obstacles.h"

#include "broker/report/notices.h"

/* A snap's command is a symlink to snap itself, which goes on to the privileged snap-confine. */
static bool starts_snap(const Target *file) {
    const char *name = target_name(file);
    if (g_str_equal(name, "snap-confine"))
        return true;
    return g_str_equal(name, "snap") && file->spelled && !g_str_has_suffix(file->spelled, "/snap");
}

/* Other set-user-ID programs, such as mount, can do part of their work without. */
static bool changes_user(const Target *file) {
    static const char *const names[] = {"doas", "pkexec", "su", "sudo", NULL};
    return (file->st.st_mode & S_ISUID) && g_strv_contains(names, target_name(file));
}

int obstacles_check(const Target *file, const Program *program) {
    /* Each of its calls would fail, even exit, and it would die of SIGSEGV. */
    if (program->type == PROGRAM_32_BIT) {
        notice_once("%s is a 32-bit program, which cannot work inside a run; use a 64-bit build, or start it outside "
                    "askfirst",
                    file->path);
        return -EACCES;
    }

    if (starts_snap(file))
        notice_once("%s is a snap, which cannot start inside a run; install it in another way, or start its program "
                    "under /snap/NAME/current directly",
                    file->spelled ? file->spelled : file->path);
    else if (changes_user(file))
        notice_once("%s cannot change the user inside a run; run that command yourself, outside askfirst", file->path);
    return 0;
}
