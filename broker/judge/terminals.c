#include "broker/judge/terminals.h"

#include "base/path.h"
#include "broker/kernel/process.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/ioctl.h>

enum { FIRST_SERIAL_MINOR = 64 };

struct Terminals {
    GMutex lock;
    GHashTable *pins; /* device number → pin. A closed terminal's number is reused, but its node is unlinked. */
};

static void close_pin(gpointer pin) {
    close(GPOINTER_TO_INT(pin));
}

static void keep(Terminals *terminals, int pin) {
    struct stat st;
    SCOPED_LOCK(&terminals->lock);
    if (pin >= 0 && fstat(pin, &st) == 0)
        g_hash_table_insert(terminals->pins, GSIZE_TO_POINTER(st.st_rdev), GINT_TO_POINTER(pin));
}

Terminals *terminals_new(void) {
    Terminals *terminals = g_new0(Terminals, 1);
    terminals->pins = g_hash_table_new_full(NULL, NULL, NULL, close_pin);
    return terminals;
}

void terminals_inherit(Terminals *terminals, int fd) {
    if (isatty(fd))
        keep(terminals, open(path_of_fd(fd).text, O_PATH | O_CLOEXEC));
}

bool terminals_is_terminal(const struct stat *st) {
    unsigned type = major(st->st_rdev);
    return S_ISCHR(st->st_mode) &&
           ((type >= UNIX98_PTY_SLAVE_MAJOR && type < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT) ||
            (type == TTY_MAJOR && minor(st->st_rdev) < FIRST_SERIAL_MINOR) || type == PTY_SLAVE_MAJOR ||
            type == VCS_MAJOR || st->st_rdev == makedev(TTYAUX_MAJOR, 1));
}

/* A duplicate of the live pin for a device number, or -1. */
static int take_pin(Terminals *terminals, dev_t device, struct stat *st) {
    SCOPED_LOCK(&terminals->lock);
    gpointer pin;
    if (!g_hash_table_lookup_extended(terminals->pins, GSIZE_TO_POINTER(device), NULL, &pin) ||
        fstat(GPOINTER_TO_INT(pin), st) < 0 || st->st_nlink == 0)
        return -1;
    return fcntl(GPOINTER_TO_INT(pin), F_DUPFD_CLOEXEC, 0);
}

bool terminals_owns(Terminals *terminals, const struct stat *st) {
    struct stat own;
    AUTO_FD int pin = S_ISCHR(st->st_mode) ? take_pin(terminals, st->st_rdev, &own) : -1;
    return pin >= 0 && own.st_dev == st->st_dev && own.st_ino == st->st_ino;
}

void terminals_adopt(Terminals *terminals, int master) {
    keep(terminals, ioctl(master, TIOCGPTPEER, O_PATH | O_CLOEXEC));
}

int terminals_open_controlling(Terminals *terminals, const Call *call, int flags) {
    dev_t device = process_terminal(call->tid);
    if (device && device == process_terminal(getpid()))
        return negative_errno(open("/dev/tty", flags | O_CLOEXEC, 0));
    g_auto(Target) terminal = TARGET_INIT;
    terminal.fd = take_pin(terminals, device, &terminal.st);
    return terminal.fd < 0 ? -ENXIO : target_open(call, &terminal, flags);
}
