#include "policy/config/device.h"

#include "base/path.h"
#include "base/places.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { LAST_MINOR = (1 << 20) - 1 };

/* The character devices of one driver, which belong to a group. */
typedef struct {
    const char *group;
    unsigned major;
    unsigned first_minor;
    unsigned last_minor;
    const char *driver; /* in place of the numbers, for a driver that gets its major number at boot */
} Member;

static const Member members[] = {
    {"gpu", 226, 0, LAST_MINOR, NULL}, /* /dev/dri */
    {"gpu", 195, 0, LAST_MINOR, NULL}, /* /dev/nvidia* */
    {"gpu", .driver = "nvidia-uvm"},
    {"gpu", .driver = "nvidia-caps"},
    {"gpu", .driver = "nvidia-nvlink"},
    {"gpu", .driver = "nvidia-nvswitch"},
    {"gpu", .driver = "kfd"},
    {"camera", 81, 0, LAST_MINOR, NULL},
    {"camera", .driver = "media"},
    {"microphone", 116, 0, LAST_MINOR, NULL}, /* ALSA */
    {"microphone", 14, 0, LAST_MINOR, NULL},  /* OSS */
    {"usb", 180, 0, LAST_MINOR, NULL},
    {"usb", 189, 0, LAST_MINOR, NULL},
    {"usb", .driver = "hidraw"},
    {"serial", 4, 64, LAST_MINOR, NULL},
    {"serial", 166, 0, LAST_MINOR, NULL}, /* ttyACM */
    {"serial", 188, 0, LAST_MINOR, NULL}, /* ttyUSB */
    {"serial", 204, 0, LAST_MINOR, NULL}, /* ttyAMA and others */
    {"kvm", 10, 232, 232, NULL},
};

/* /proc/devices lists the character drivers first. A block driver may have the same name and number. */
static bool has_character_driver(const char *drivers, unsigned major_number, const char *name) {
    g_autofree char *line = g_strdup_printf("\n%3u %s\n", major_number, name);
    const char *found = strstr(drivers, line);
    if (!found)
        return false;

    const char *block_drivers = strstr(drivers, "\nBlock devices:");
    return !block_drivers || found < block_drivers;
}

static bool member_has_device(const Member *member, dev_t number, const char *drivers) {
    if (member->driver)
        return has_character_driver(drivers, major(number), member->driver);
    if (major(number) != member->major)
        return false;
    return minor(number) >= member->first_minor && minor(number) <= member->last_minor;
}

char *device_target_among(bool is_block, dev_t number, const char *drivers) {
    if (is_block)
        return g_strdup_printf("block:%u:%u", major(number), minor(number));

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (member_has_device(&members[i], number, drivers))
            return g_strdup(members[i].group);
    }
    return g_strdup_printf("char:%u:%u", major(number), minor(number));
}

char *device_target(bool is_block, dev_t number) {
    g_autofree char *drivers = NULL;
    if (!g_file_get_contents("/proc/devices", &drivers, NULL, NULL))
        return device_target_among(is_block, number, "");
    return device_target_among(is_block, number, drivers);
}

/* AMD's compute interface, and the GPU of WSL2. */
bool device_serves_only_its_opener(const char *node) {
    static const char *const nodes[] = {"/dev/kfd", "/dev/dxg", NULL};
    return g_strv_contains(nodes, node);
}

static char *parse_group(const char *text) {
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (g_ascii_strcasecmp(text, members[i].group) == 0)
            return g_strdup(members[i].group);
    }
    return NULL;
}

static char *parse_numbers(const char *text) {
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    if (g_strv_length(parts) != 3)
        return NULL;

    bool is_block = g_str_equal(parts[0], "block");
    if (!is_block && !g_str_equal(parts[0], "char"))
        return NULL;

    guint64 major_number;
    guint64 minor_number;
    if (!g_ascii_string_to_unsigned(parts[1], 10, 0, LAST_MINOR, &major_number, NULL))
        return NULL;
    if (!g_ascii_string_to_unsigned(parts[2], 10, 0, LAST_MINOR, &minor_number, NULL))
        return NULL;
    return device_target(is_block, makedev(major_number, minor_number));
}

static char *parse_node(const char *text, const char *base) {
    g_autofree char *path = path_expand(text, places_home(), base);
    struct stat st;
    if (stat(path, &st) < 0)
        return NULL;
    if (!S_ISCHR(st.st_mode) && !S_ISBLK(st.st_mode))
        return NULL;
    return device_target(S_ISBLK(st.st_mode), st.st_rdev);
}

char *device_parse(const char *text, const char *base, GError **error) {
    char *target = parse_group(text);
    if (!target)
        target = parse_numbers(text);
    if (!target)
        target = parse_node(text, base);

    if (!target)
        (void)fail(error, "'%s' is no device; name a device node, or one of gpu, camera, microphone, usb, serial, kvm",
                   text);
    return target;
}
