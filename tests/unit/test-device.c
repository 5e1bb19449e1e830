#include "policy/config/device.h"
#include "tests/unit/fixture.h"

#include <sys/sysmacros.h>

static const char drivers[] = "Character devices:\n  1 mem\n195 nvidia\n226 drm\n234 nvidia-uvm\n235 kfd\n236 media\n"
                              "237 kfd-like\n511 nvidia-caps\n\nBlock devices:\n  8 sd\n240 kfd\n";

static void test_groups(void) {
    static const struct {
        unsigned major, minor;
        const char *target;
    } cases[] = {
        {226, 0, "gpu"},        /* dri/card0 */
        {226, 128, "gpu"},      /* dri/renderD128 */
        {195, 0, "gpu"},        /* nvidia0 */
        {195, 254, "gpu"},      /* nvidia-modeset */
        {195, 255, "gpu"},      /* nvidiactl */
        {234, 1, "gpu"},        /* nvidia-uvm-tools */
        {511, 2, "gpu"},        /* nvidia-caps/nvidia-cap2 */
        {235, 0, "gpu"},        /* kfd */
        {81, 0, "camera"},      /* video0 */
        {236, 0, "camera"},     /* media0 */
        {116, 3, "microphone"}, /* snd/pcmC0D0c */
        {189, 129, "usb"},      /* bus/usb/002/002 */
        {4, 64, "serial"},      /* ttyS0 */
        {166, 0, "serial"},     /* ttyACM0 */
        {188, 0, "serial"},     /* ttyUSB0 */
        {10, 232, "kvm"},       /* kvm */
        {4, 63, "char:4:63"},   /* tty63 */
        {10, 231, "char:10:231"}, {10, 233, "char:10:233"}, {237, 0, "char:237:0"},
        {240, 0, "char:240:0"},   {34, 0, "char:34:0"},     {0, 0, "char:0:0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        dev_t number = makedev(cases[i].major, cases[i].minor);
        g_assert_cmpstr(kept(device_target_among(false, number, drivers)), ==, cases[i].target);
        g_assert_cmpstr(kept(device_target_among(true, number, drivers)), ==,
                        kept(g_strdup_printf("block:%u:%u", cases[i].major, cases[i].minor)));
    }
}

static void test_without_the_list_of_drivers(void) {
    g_assert_cmpstr(kept(device_target_among(false, makedev(226, 0), "")), ==, "gpu");
    g_assert_cmpstr(kept(device_target_among(false, makedev(234, 0), "")), ==, "char:234:0");
}

static void test_parsing(void) {
    make_link("~/video0", "/dev/null");
    make_file("~/file", "");
    static const char *const good[][2] = {
        {"GPU", "gpu"},           {"char:226:128", "gpu"}, {"block:8:01", "block:8:1"}, {"/dev/zero", "char:1:5"},
        {"~/video0", "char:1:3"}, {"video0", "char:1:3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        g_assert_cmpstr(kept(device_parse(good[i][0], at("~"), NULL)), ==, good[i][1]);

    static const char *const bad[] = {
        "toaster", "file", "/dev", "char:1", "char:1:", "char:-1:3", "char:1:3:4", "pipe:1:3", "char:4294967297:3"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        GError *error = NULL;
        g_assert_null(device_parse(bad[i], at("~"), &error));
        assert_message(&error, "'*' is no device*gpu*");
    }
}

void add_tests(void) {
    fixture_add("/device/groups", test_groups);
    fixture_add("/device/without-the-list-of-drivers", test_without_the_list_of_drivers);
    fixture_add("/device/parsing", test_parsing);
}
