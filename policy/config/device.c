#include "policy/config/device.h"

#include "base/path.h"
#include "base/places.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { LAST_MINOR = (1 << 20) - 1 };

static const struct {
    const char *group;
    unsigned major, first_minor, last_minor;
    const char *driver; /* in place of the numbers */
} members[] = {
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

static bool has_driver(const char *drivers, unsigned type, const char *name) {
    g_autofree char *line = g_strdup_printf("\n%3u %s\n", type, name);
    const char *found = strstr(drivers, line), *block = strstr(drivers, "\nBlock devices:");
    return found && (!block || found < block);
}

char *device_target_among(bool is_block, dev_t number, const char *drivers) {
    unsigned type = major(number), unit = minor(number);
    for (size_t i = 0; !is_block && i < G_N_ELEMENTS(members); i++)
        if (members[i].driver
                ? has_driver(drivers, type, members[i].driver)
                : type == members[i].major && unit >= members[i].first_minor && unit <= members[i].last_minor)
            return g_strdup(members[i].group);
    return g_strdup_printf("%s:%u:%u", is_block ? "block" : "char", type, unit);
}

char *device_target(bool is_block, dev_t number) {
    g_autofree char *drivers = NULL;
    g_file_get_contents("/proc/devices", &drivers, NULL, NULL);
    return device_target_among(is_block, number, drivers ?: "");
}

char *device_parse(const char *text, const char *base, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        if (g_ascii_strcasecmp(text, members[i].group) == 0)
            return g_strdup(members[i].group);

    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    guint64 type, unit;
    if (g_strv_length(parts) == 3 && (g_str_equal(parts[0], "char") || g_str_equal(parts[0], "block")) &&
        g_ascii_string_to_unsigned(parts[1], 10, 0, LAST_MINOR, &type, NULL) &&
        g_ascii_string_to_unsigned(parts[2], 10, 0, LAST_MINOR, &unit, NULL))
        return device_target(parts[0][0] == 'b', makedev(type, unit));

    g_autofree char *path = path_expand(text, places_home(), base);
    struct stat st;
    if (stat(path, &st) == 0 && (S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode)))
        return device_target(S_ISBLK(st.st_mode), st.st_rdev);
    (void)fail(error, "'%s' is no device; name a device node, or one of gpu, camera, microphone, usb, serial, kvm",
               text);
    return NULL;
}
