#include "testing.h"

#include "base/list.h"

struct item {
    char letter;
    struct dg_list node;
};

static void keeps_order_through_insertion_and_removal(void **state)
{
    struct item items[] = {{.letter = 'a'}, {.letter = 'b'}, {.letter = 'c'}, {.letter = 'd'}};
    struct dg_list list;
    char letters[DG_LENGTH(items) + 1] = "";
    size_t count = 0;

    (void)state;
    dg_list_init(&list);
    for (size_t i = 0; i < 3; i++)
        dg_list_append(&list, &items[i].node);
    dg_list_append(&items[1].node, &items[3].node);
    DG_LIST_EACH (node, &list) {
        letters[count++] = DG_OWNER(node, struct item, node)->letter;
        if (count % 2 == 0)
            dg_list_remove(node);
    }
    assert_string_equal(letters, "adbc");

    assert_true(dg_list_is_empty(&items[3].node));
    dg_list_remove(&items[3].node);
    assert_ptr_equal(dg_list_pop(&list), &items[0].node);
    assert_true(dg_list_is_empty(&items[0].node));
    assert_ptr_equal(dg_list_pop(&list), &items[1].node);
    assert_null(dg_list_pop(&list));
    assert_ptr_equal(list.previous, &list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_order_through_insertion_and_removal)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
