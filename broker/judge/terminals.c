#include "broker/judge/terminals.h"

#include "base/disk.h"
#include "broker/kernel/locks.h"
#include "broker/kernel/process.h"

#include <linux/major.h>
#include <sys/ioctl.h>

enum { FIRST_SERIAL_MINOR = 64 };

#define DEV_CONSOLE makedev(TTYAUX_MAJOR, 1)

struct Terminals {
    /* From a device number to a pin, under tables_lock. A closed terminal's number is reused, but not its node. */
    GHashTable *pins;
};

static void close_pin(gpointer pin) {
    close(GPOINTER_TO_INT(pin));
}

Terminals *terminals_new(void) {
    Terminals *terminals = g_new0(Terminals, 1);
    terminals->pins = g_hash_table_new_full(NULL, NULL, NULL, close_pin);
    return terminals;
}

/* A terminal that could not be pinned stays protected, like any that is not the run's. */
static void keep_pin(Terminals *terminals, int pin) {
    AUTO_FD int owned = pin;
    struct stat st;
    if (owned < 0 || fstat(owned, &st) < 0)
        return;

    HOLD_LOCK(&tables_lock);
    g_hash_table_insert(terminals->pins, GSIZE_TO_POINTER(st.st_rdev), GINT_TO_POINTER(fd_steal(&owned)));
}

void terminals_inherit(Terminals *terminals, int fd) {
    if (isatty(fd))
        keep_pin(terminals, open(path_of_fd(fd).text, O_PATH | O_CLOEXEC));
}

void terminals_adopt(Terminals *terminals, int master) {
    keep_pin(terminals, ioctl(master, TIOCGPTPEER, O_PATH | O_CLOEXEC));
}

bool device_is_terminal(dev_t device) {
    unsigned type = major(device);
    if (type >= UNIX98_PTY_SLAVE_MAJOR && type < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT)
        return true;
    if (type == TTY_MAJOR)
        return minor(device) < FIRST_SERIAL_MINOR;
    return type == PTY_SLAVE_MAJOR || type == VCS_MAJOR || device == DEV_CONSOLE;
}

/* A duplicate of the pin for a device number, or -1 if there is none or its terminal has been closed. */
static int copy_pin(Terminals *terminals, dev_t device, struct stat *st) {
    HOLD_LOCK(&tables_lock);
    gpointer value;
    if (!g_hash_table_lookup_extended(terminals->pins, GSIZE_TO_POINTER(device), NULL, &value))
        return -1;

    int pin = GPOINTER_TO_INT(value);
    if (fstat(pin, st) < 0 || st->st_nlink == 0)
        return -1;
    return fcntl(pin, F_DUPFD_CLOEXEC, 0);
}

bool terminals_contain(Terminals *terminals, const struct stat *st) {
    struct stat own;
    AUTO_FD int pin = copy_pin(terminals, st->st_rdev, &own);
    if (pin < 0)
        return false;
    return own.st_dev == st->st_dev && own.st_ino == st->st_ino;
}

int terminals_open_controlling(Terminals *terminals, const Call *call, int flags) {
    dev_t device = process_terminal(call->tid);
    if (device && device == process_terminal(getpid()))
        return negative_errno(open("/dev/tty", flags | O_CLOEXEC, 0));

    AUTO_FD int pin = copy_pin(terminals, device, &(struct stat){0});
    if (pin < 0)
        return -ENXIO;
    return fd_reopen(call->listener, pin, flags);
}
