#include "protocol/protocol.h"

#include "base/disk.h"
#include "base/places.h"
#include "protocol/daemon_environment.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { START_ATTEMPTS = 3 };

#define START_BACKOFF (100 * G_TIME_SPAN_MILLISECOND)

void field_text(GVariantBuilder *fields, const char *key, const char *value) {
    if (value)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new_take_string(g_utf8_make_valid(value, -1)));
}

void field_bytes(GVariantBuilder *fields, const char *key, const char *value) {
    if (value)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new_bytestring(value));
}

void field_number(GVariantBuilder *fields, const char *key, gint64 value) {
    if (value)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new_int64(value));
}

void field_list(GVariantBuilder *fields, const char *key, char *const *value) {
    if (value)
        g_variant_builder_add(fields, "{sv}", key, g_variant_new("^aay", value));
}

GStrv field_get_list(GVariant *fields, const char *key) {
    GStrv value = NULL;
    g_variant_lookup(fields, key, "^aay", &value);
    return value;
}

const char *field_get(GVariant *fields, const char *key) {
    const char *value = NULL;
    if (!g_variant_lookup(fields, key, "&s", &value))
        g_variant_lookup(fields, key, "^&ay", &value);
    return value;
}

gint64 field_get_number(GVariant *fields, const char *key) {
    gint64 value = 0;
    g_variant_lookup(fields, key, "x", &value);
    return value;
}

struct sockaddr_un protocol_socket_address(int directory_fd, const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", path_of_fd(directory_fd).text, name);
    return address;
}

/* A directory of another user is passed over, since its socket would not be this user's daemon. */
static int connect_in(const char *directory, const char *name) {
    if (!directory)
        return -1;

    AUTO_FD int place = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat st;
    if (place < 0 || fstat(place, &st) < 0)
        return -1;
    if (st.st_uid != getuid())
        return -1;

    AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;

    struct sockaddr_un address = protocol_socket_address(place, name);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    return fd_steal(&fd);
}

static int connect_if_running(const char *name) {
    g_autofree char *runtime_dir = places_runtime_dir();
    int fd = connect_in(runtime_dir, name);
    if (fd >= 0)
        return fd;

    g_autofree char *state_dir = places_state_dir();
    return connect_in(state_dir, name);
}

/* The daemon closes standard error once it listens, or finds that another does. Anything before that is a failure. */
static bool start_daemon(GError **error) {
    g_autofree char *program = places_helper("askfirstd");
    char *argv[] = {program, "--detach", NULL};
    g_auto(GStrv) environment = daemon_environment();
    AUTO_FD int messages = -1;
    if (!g_spawn_async_with_pipes("/", argv, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL, NULL,
                                  &messages, error))
        return false;

    /* A message may come in pieces, so this reads to the end. */
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(messages);
    g_io_channel_set_encoding(channel, NULL, NULL);
    g_autofree char *text = NULL;
    gsize size = 0;
    if (g_io_channel_read_to_end(channel, &text, &size, error) != G_IO_STATUS_NORMAL)
        return false;

    if (size > 0)
        return fail(error, "%s", g_strchomp(text));
    return true;
}

int protocol_connect(const char *name, GError **error) {
    int fd = connect_if_running(name);
    if (fd >= 0)
        return fd;

    /* An old daemon may be on its way out and still hold the lock, so each attempt waits longer. */
    for (int attempt = 0; attempt < START_ATTEMPTS; attempt++) {
        g_usleep((gulong)attempt * START_BACKOFF);
        if (!start_daemon(error))
            return -1;

        fd = connect_if_running(name);
        if (fd >= 0)
            return fd;
    }

    g_autofree char *state_dir = places_state_dir();
    (void)fail(error, "askfirstd does not answer on %s/%s; end that process and try again", state_dir, name);
    return -1;
}

gint64 protocol_uptime(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

/* Returns MAP_FAILED with errno set if it cannot. */
static void *map_counter(const char *path) {
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return MAP_FAILED;

    /* Without its block, a write to the mapping on a full disk would raise SIGBUS. */
    errno = posix_fallocate(fd, 0, sizeof(atomic_uint));
    if (errno != 0)
        return MAP_FAILED;

    return mmap(NULL, sizeof(atomic_uint), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

atomic_uint *protocol_map_generation(const char *state_dir, GError **error) {
    g_autofree char *path = g_build_filename(state_dir, "generation", NULL);
    void *counter = map_counter(path);
    if (counter == MAP_FAILED) {
        (void)fail_errno(error, "cannot map %s", path);
        return NULL;
    }
    return counter;
}
