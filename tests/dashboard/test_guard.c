#include <errno.h>

#include "dashboard/guard.h"
#include "testing.h"

static const struct dg_guard guard = {"grid.example.org", "desk", "0123456789abcdef"};

static int check_site(const char *host, const char *origin)
{
    return dg_guard_check_site(&guard, &(struct dg_http_request){.host = host, .origin = origin},
                               NULL);
}

static int check_scraper(const struct dg_guard *by, const char *peer, const char *bearer)
{
    struct dg_http_request request = {.bearer = bearer};

    assert_int_equal(dg_address_parse(&request.peer, peer, NULL), 0);
    return dg_guard_check_scraper(by, &request, NULL);
}

static void a_host_is_an_address_or_one_of_our_names(void **state)
{
    static const char *const ours[] = {
        "localhost", "LocalHost:8000", "127.0.0.1:7412", "[::1]:1",
        "[::1]",     "192.0.2.7",      "desk:7412",      "Grid.Example.org:80"};
    static const char *const others[] = {NULL,
                                         "",
                                         ":80",
                                         "example.org",
                                         "localhost.example.org",
                                         "127.0.0.1.example.org",
                                         "desk.example.org",
                                         "localhost:",
                                         "localhost:80@example.org",
                                         "localhost:65536",
                                         "[::1",
                                         "[::1]x",
                                         "[example.org]"};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(ours); i++)
        assert_int_equal(check_site(ours[i], NULL), 0);
    for (size_t i = 0; i < DG_LENGTH(others); i++)
        assert_int_equal(check_site(others[i], NULL), -EACCES);
}

static void an_origin_is_the_host_to_the_port(void **state)
{
    static const char *const others[] = {"",
                                         "null",
                                         "http://localhost",
                                         "http://localhost:80001",
                                         "http://localhost:8001",
                                         "http://127.0.0.1:8000"};

    (void)state;
    assert_int_equal(check_site("localhost:8000", "http://localhost:8000"), 0);
    for (size_t i = 0; i < DG_LENGTH(others); i++)
        assert_int_equal(check_site("localhost:8000", others[i]), -EACCES);
}

static void a_scraper_elsewhere_needs_the_token(void **state)
{
    static const struct dg_guard without_token;

    (void)state;
    assert_int_equal(check_scraper(&guard, "127.0.0.1:1", NULL), 0);
    assert_int_equal(check_scraper(&guard, "[::1]:1", NULL), 0);
    assert_int_equal(check_scraper(&guard, "192.0.2.7:1", "0123456789abcdef"), 0);
    assert_int_equal(check_scraper(&guard, "192.0.2.7:1", NULL), -ENOKEY);
    assert_int_equal(check_scraper(&guard, "192.0.2.7:1", "0123456789abcde"), -ENOKEY);
    assert_int_equal(check_scraper(&guard, "192.0.2.7:1", "0123456789abcdee"), -ENOKEY);
    assert_int_equal(check_scraper(&without_token, "192.0.2.7:1", ""), -ENOKEY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_is_an_address_or_one_of_our_names),
        cmocka_unit_test(an_origin_is_the_host_to_the_port),
        cmocka_unit_test(a_scraper_elsewhere_needs_the_token),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
