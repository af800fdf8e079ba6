#include "client/client.h"
#include "scratch.h"

static void keep(void *heard, const char *text)
{
    dg_buffer_printf(heard, "%s", text);
}

static void a_notice_is_one_printable_line(void **state)
{
    struct dg_client client = {0};
    struct dg_buffer heard = {0};

    (void)state;
    dg_client_on_notice(&client, keep, &heard);
    dg_client_notice(&client, "%s was in the way", "a\nb\033[2J");
    assert_string_equal(heard.data, "a?b?[2J was in the way");
    dg_buffer_free(&heard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_notice_is_one_printable_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
