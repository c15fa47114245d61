#include "core/client/http.h"
#include "runner/git/address.h"
#include "tests/unit/testing.h"

TEST(submodule_urls_resolve_as_in_git)
{
    static const struct {
        const char *parent, *url, *text, *host; /* No text: it is refused. */
    } cases[] = {
        {"https://h/a/b.git", "../c.git", "https://h/a/c.git", "h"},
        {"https://h:8/a/b/", "./../../c/d", "https://h:8/c/d", "h:8"},
        {"https://h/a/b", "./c", "https://h/a/b/c", "h"},
        {"git@h:a/b.git", "../../c/d.git", "git@h:c/d.git", "h"},
        {"ssh://git@h:22/a/b", "../c", "ssh://git@h:22/a/c", "h:22"},
        {"/srv/a/", "../b", "/srv/b", NULL},
        {"/srv/a", "file:///srv/b", "/srv/b", NULL},
        {"/srv/a", "https://me:secret@h/c", "https://h/c", "h"},
        {"/srv/a", "https://me:p@ss@h/c d/../e@f", "https://h/c d/../e@f", "h"},
        {"/srv/a", "https://[::1]:443/c", "https://[::1]:443/c", "[::1]:443"},
        {"/srv/a", "ssh://me@corp@h/~me/c", "ssh://me@corp@h/~me/c", "h"},
        {"/srv/a", "me@corp@h:c", "me@corp@h:c", "h"},
        {"/srv/a", "git://My_Host", "git://My_Host", "My_Host"},
        {"/srv/a", "https:///c", NULL, NULL},
        {"/srv/a", "ssh://h#@other/c", NULL, NULL},
        {"/srv/a", "ssh://-oProxyCommand=x@h/c", NULL, NULL},
        {"/srv/a", "ssh://%2doProxyCommand/c", NULL, NULL},
        {"https://h/a/b", "../../../other/c", NULL, NULL},
        {"https://h", "./@other/c", NULL, NULL},
        {"git@h:a", "../:x", NULL, NULL},
        {"/srv/a", "https://h/c\nhost=other", NULL, NULL},
        {"/srv/a", "https://h?x/c", NULL, NULL},
        {"/srv/a", "-oProxyCommand=x@h:c", NULL, NULL},
        {"/srv/a", "ssh://me:secret@h/c", NULL, NULL},
        {"/srv/a", "ftp://h/c", NULL, NULL},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        address parent, found;
        kp_error why;
        assert_int_equal(address_parse(&parent, arena, cases[i].parent, &why), KP_OK);
        kp_status status = address_resolve(&found, arena, &parent, cases[i].url, &why);
        assert_string_equal(status == KP_OK ? found.text : cases[i].url,
                            cases[i].text ? cases[i].text : cases[i].url);
        assert_int_equal(status, cases[i].text ? KP_OK : KP_INVALID);
        assert_true(status != KP_OK || kp_equal(found.host, cases[i].host));
    }
}

TEST(only_this_machines_own_addresses_are_loopback)
{
    static const char *const ours[] = {"http://127.0.0.1:8650/a", "http://127.1.2.3",
                                       "http://localhost", "http://[::1]:8650"};
    static const char *const others[] = {"http://127.example.com", "http://127.0.0.1.example.com",
                                         "http://localhost:1@example.com", "http://128.0.0.1"};
    for (size_t i = 0; i < KP_COUNT(ours); i++)
        assert_true(kp_url_is_loopback(ours[i]) && !kp_url_is_loopback(others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(submodule_urls_resolve_as_in_git),
        cmocka_unit_test(only_this_machines_own_addresses_are_loopback)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
