#include "testing.h"

#include "base/macros.h"
#include "base/map.h"
#include "base/prng.h"

enum {
    KEYS = 200,
};

static void assert_same_content(const struct dg_map *map, const uint64_t *keys, int *const *model)
{
    size_t count = 0, cursor = 0;
    long sum = 0;

    for (size_t i = 0; i < KEYS; i++) {
        assert_ptr_equal(dg_map_get(map, keys[i]), model[i]);
        count += model[i] != NULL;
        sum += model[i] ? *model[i] : 0;
    }
    assert_int_equal(map->count, count);
    for (const int *value; (value = dg_map_next(map, &cursor)); count--)
        sum -= *value;
    assert_int_equal(count, 0);
    assert_int_equal(sum, 0);
}

/* The shift puts the keys' differences into low bits or high ones. */
static void check_against_an_array(uint64_t seed, unsigned shift)
{
    static int values[] = {1, 1000, 1000000};
    struct dg_map map = {0};
    uint64_t keys[KEYS];
    int *model[KEYS] = {0};

    for (uint64_t i = 0; i < KEYS; i++)
        keys[i] = i << shift;
    for (int step = 0; step < 2000; step++) {
        const size_t i = dg_prng_below(&seed, KEYS);

        assert_same_content(&map, keys, model);
        if (dg_prng_fraction(&seed) < (step < 1000 ? 0.7 : 0.2)) {
            model[i] = &values[dg_prng_below(&seed, DG_LENGTH(values))];
            assert_int_equal(dg_map_put(&map, keys[i], model[i]), 0);
        } else {
            assert_ptr_equal(dg_map_remove(&map, keys[i]), model[i]);
            model[i] = NULL;
        }
    }
    dg_map_free(&map);
    assert_null(dg_map_get(&map, 0));
}

static void behaves_like_an_array(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift <= 56; shift += 8)
        check_against_an_array(shift, shift);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(behaves_like_an_array)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
