#include "policy/rules/net.h"
#include "tests/unit/fixture.h"

#include <arpa/inet.h>
#include <string.h>

static Address address_of(const char *text) {
    Address address;
    g_assert_true(address_parse(text, &address));
    return address;
}

static void test_stored_forms(void) {
    static const char *const cases[][2] = {
        {"PyPI.org.", "pypi.org"},
        {"pypi.org.:0443", "pypi.org:443"},
        {"*.Example.COM:65535", "*.example.com:65535"},
        {"_srv.my-host", "_srv.my-host"},
        {"bücher.example", "xn--bcher-kva.example"},
        {"*", "*"},
        {"192.0.2.1:80", "192.0.2.1:80"},
        {"::ffff:192.0.2.1", "192.0.2.1"},
        {"2001:DB8:0::1", "2001:db8::1"},
        {"[2001:db8::1]", "2001:db8::1"},
        {"[2001:db8::1]:80", "[2001:db8::1]:80"},
        {"127.8.9.1:80", "localhost:80"},
        {"[::1]:80", "localhost:80"},
        {"10.1.2.3/8", "10.0.0.0/8"},
        {"0.0.0.0/0", "0.0.0.0/0"},
        {"2001:db8:ffff::/33", "2001:db8:8000::/33"},
        {"http://user:word@Example.com:8080/a?b#c", "example.com:8080"},
        {"https://[2001:db8::1]:8443/", "[2001:db8::1]:8443"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpstr(kept(net_parse(cases[i][0], NULL)), ==, cases[i][1]);
        g_assert_cmpstr(kept(net_parse(cases[i][1], NULL)), ==, cases[i][1]);
    }
}

static void test_malformed(void) {
    g_auto(GStrv) cases = g_strsplit(
        "|.|a "
        "b|a..b|.a|a..|a/b|a\nb|\xff|a:|a:0|a:65536|a:-1|a:+1|a:http|:80|*.|*a.com|a.*.com|*.*.com|1.2.3|1.2.3.256|"
        "0x7f000001|2130706433|10.0.0.0/|10.0.0.0/33|10.0.0.0/8/8|10.0.0.0/8:80|::/129|[::1|[::1]80|[::1]:|1::2::3|"
        "https://|https://a:0/|https://a:65536/",
        "|", -1);
    for (char **text = cases; *text; text++) {
        GError *error = NULL;
        g_assert_cmpstr(kept(net_parse(*text, &error)), ==, NULL);
        assert_message(&error, "*HOST:PORT*CIDR*");
    }
}

static void test_name_lengths(void) {
    const char *label = kept(g_strnfill(63, 'a'));
    g_assert_true(net_is_name(label));
    g_assert_false(net_is_name(kept(g_strconcat(label, "a", NULL))));
    g_assert_true(net_is_name(kept(g_strjoin(".", label, label, label, label + 2, NULL))));
    g_assert_false(net_is_name(kept(g_strjoin(".", label, label, label, label + 1, NULL))));
    g_assert_false(net_is_name("Upper.case"));
}

static void test_covering(void) {
    static const struct {
        const char *outer, *covered, *not_covered;
    } cases[] = {
        {"a.com", "a.com:80", "b.a.com"},
        {"a.com", "a.com", "a.com.org"},
        {"a.com:80", "a.com:80", "a.com:81"},
        {"a.com:80", "a.com:80", "a.com"},
        {"*.a.com", "c.b.a.com:80", "a.com"},
        {"*.a.com", "*.b.a.com", "nota.com"},
        {"*.a.com:80", "b.a.com:80", "b.a.com:81"},
        {"b.a.com", "b.a.com", "*.a.com"},
        {"*", "a.com:80", "localhost:80"},
        {"*", "192.0.2.1:80", "10.0.0.1:80"},
        {"192.0.2.1", "192.0.2.1:80", "192.0.2.10"},
        {"10.0.0.0/8", "10.1.0.0/16", "10.0.0.0/7"},
        {"0.0.0.0/0", "192.0.2.1:80", "[2001:db8::1]:80"},
        {"0.0.0.0/0", "192.0.2.1", "a.com"},
        {"::/0", "[2001:db8::1]:80", "192.0.2.1"},
        {"127.0.0.0/8", "localhost:80", "128.0.0.1:80"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (!net_covers(cases[i].outer, cases[i].covered) || net_covers(cases[i].outer, cases[i].not_covered))
            g_test_fail_printf("%s should cover %s, not %s", cases[i].outer, cases[i].covered, cases[i].not_covered);
}

static const char *dotted(guint32 number) {
    return kept(g_strdup(inet_ntoa((struct in_addr){htonl(number)})));
}

static void test_random_ranges(void) {
    for (int round = 0; round < 5000; round++) {
        guint32 start = g_test_rand_int(), other = start ^ (guint32)g_test_rand_int() >> g_test_rand_int_range(0, 32);
        int bits = g_test_rand_int_range(0, 33);
        const char *range = kept(net_parse(kept(g_strdup_printf("%s/%d", dotted(start), bits)), NULL));
        g_assert_cmpint(net_covers(range, dotted(other)), ==, (guint64)(start ^ other) >> (32 - bits) == 0);
    }
}

/* A target is parsed again whenever it is loaded, and must then mean the same. */
static void test_random_text(void) {
    static const char *const pieces[] = {"a", "B", "1", "10", "127.0.0.1", "10.0.0.0", "::", ":", ".", "*", "*.",
                                         "/", "[", "]", "80", "http://",   "ffff",     "é",  "%", "@", " ", "\xff"};
    int accepted = 0;
    for (int round = 0; round < 50000; round++) {
        g_autoptr(GString) text = g_string_new("");
        for (int count = g_test_rand_int_range(1, 7); count > 0; count--)
            g_string_append(text, PICK(pieces));
        g_autofree char *target = net_parse(text->str, NULL);
        if (!target)
            continue;
        g_assert_cmpstr(kept(net_parse(target, NULL)), ==, target);
        g_assert_true(net_covers(target, target));
        accepted++;
    }
    g_assert_cmpint(accepted, >, 1000);
}

static void assert_class(const char *addresses, bool is_wildcard, bool is_loopback, bool is_local) {
    g_auto(GStrv) texts = g_strsplit(addresses, " ", -1);
    for (char **text = texts; *text; text++) {
        Address address = address_of(*text);
        if (address_is_wildcard(&address) != is_wildcard || address_is_loopback(&address) != is_loopback ||
            address_is_local(&address) != is_local)
            g_test_fail_printf("%s is in the wrong class", *text);
    }
}

static void test_address_classes(void) {
    assert_class("0.0.0.0 :: ::ffff:0.0.0.0", true, true, true);
    assert_class("127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1", false, true, true);
    assert_class("10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.251 "
                 "255.255.255.255 ::ffff:10.0.0.1 fc00::1 fdff::1 fe80::1 ff02::1",
                 false, false, true);
    assert_class("9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 128.0.0.0 192.169.0.0 100.128.0.0 2001:db8::1",
                 false, false, false);
}

static void test_local_names(void) {
    g_assert_true(net_name_is_local("printer.local"));
    g_assert_true(net_name_is_local("printer"));
    g_assert_false(net_name_is_local("printer.local.example.com"));
    g_assert_false(net_name_is_local("example.notlocal"));
}

static void test_ports(void) {
    Address address = address_of("2001:db8::1");
    guint16 port;
    g_assert_cmpstr(kept(net_host(kept(net_address_target(&address, 65535)), &port)), ==, "2001:db8::1");
    g_assert_cmpuint(port, ==, 65535);
    g_assert_cmpstr(kept(net_host("2001:db8::80", &port)), ==, "2001:db8::80");
    g_assert_cmpuint(port, ==, 0);

    g_assert_cmpstr(kept(net_parse_listen("08080", NULL)), ==, "8080");
    g_assert_cmpstr(kept(net_parse_listen("LocalHost:080", NULL)), ==, "localhost:80");
    g_assert_cmpstr(kept(net_parse_listen("*", NULL)), ==, "*");
    GError *error = NULL;
    g_assert_null(net_parse_listen("65536", &error));
    assert_message(&error, "'65536' is no port*");
}

void add_tests(void) {
    fixture_add("/net/stored-forms", test_stored_forms);
    fixture_add("/net/malformed", test_malformed);
    fixture_add("/net/name-lengths", test_name_lengths);
    fixture_add("/net/covering", test_covering);
    fixture_add("/net/random-ranges", test_random_ranges);
    fixture_add("/net/random-text", test_random_text);
    fixture_add("/net/address-classes", test_address_classes);
    fixture_add("/net/local-names", test_local_names);
    fixture_add("/net/ports", test_ports);
}
