#include <errno.h>

#include "base/file.h"
#include "protocol/cache.h"
#include "protocol/hash.h"
#include "scratch.h"

/* Fetches that have not been answered yet, and the download that the answers go to. */
struct wire {
    struct dg_message fetches[1024];
    size_t asked, answered;
    struct dg_download *download;
    int rc;
};

struct sample {
    struct dg_file file;
    char hash[DG_HASH_TEXT_SIZE];
};

static void queue_fetch(void *context, const struct dg_message *fetch)
{
    struct wire *wire = context;

    assert_true(wire->asked < DG_LENGTH(wire->fetches));
    wire->fetches[wire->asked++] = *fetch;
}

static void deliver_chunk(void *context, const struct dg_message *chunk)
{
    struct wire *wire = context;
    struct dg_error error;

    wire->rc = dg_download_step(wire->download, chunk, &error);
}

static void make_sample(struct sample *sample, const char *path, size_t size, char filling)
{
    char *data = memset(test_malloc(size + 1), filling, size);

    assert_int_equal(dg_file_replace(path, data, size, 0600, NULL), 0);
    test_free(data);
    sample->file = (struct dg_file){.path = path, .hash = sample->hash};
    assert_int_equal(dg_hash_file(path, sample->hash, &sample->file.size, NULL), 0);
}

/* Brings the file into the cache from `source`, and counts the chunks that this took. */
static int obtain(struct dg_cache *cache, struct dg_holding *holding, struct sample *sample,
                  const char *source, size_t *chunks)
{
    struct dg_file twice[] = {sample->file, sample->file};
    struct wire *wire = test_calloc(1, sizeof *wire);
    const struct dg_job_spec spec = {.files = {twice, 2}};

    for (size_t step = 0; !dg_cache_check(cache, &spec, &step);)
        continue;
    wire->download = dg_download_new(1, (struct dg_outlet){queue_fetch, wire});
    assert_int_equal(
        dg_cache_hold(cache, holding, &(struct dg_files){twice, 2}, wire->download, NULL), 0);
    for (deliver_chunk(wire, NULL); wire->rc == -EINPROGRESS;) {
        assert_in_range(wire->asked - wire->answered, 1, 12); /* 3 MiB */
        dg_serve_fetch(&wire->fetches[wire->answered++], source,
                       (struct dg_outlet){deliver_chunk, wire});
    }

    const int rc = wire->rc;
    *chunks = wire->answered;
    dg_download_free(wire->download);
    test_free(wire);
    return rc;
}

static size_t use_once(struct dg_cache *cache, struct sample *sample)
{
    struct dg_holding holding = {0};
    size_t chunks;

    assert_int_equal(obtain(cache, &holding, sample, sample->file.path, &chunks), 0);
    dg_holding_release(&holding);
    return chunks;
}

static struct dg_cache *open_cache(uint64_t limit)
{
    struct dg_cache *cache = NULL;

    assert_int_equal(dg_cache_open(&cache, ".", limit, NULL), 0);
    return cache;
}

static void a_file_of_any_size_comes_once_even_across_a_restart(void **state)
{
    static const size_t sizes[][2] = {
        {0, 1}, {256 * DG_KIB, 1}, {256 * DG_KIB + 1, 2}, {5 * DG_MIB, 20}};
    struct sample sample;

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(sizes); i++) {
        make_sample(&sample, "file", sizes[i][0], 'x');
        for (int start = 0; start < 2; start++) {
            struct dg_cache *cache = open_cache(100 * DG_MIB);

            assert_int_equal(use_once(cache, &sample), start == 0 ? sizes[i][1] : 0);
            dg_cache_close(cache);
        }
    }
}

static void wrong_bytes_never_reach_the_cache(void **state)
{
    struct dg_cache *cache = open_cache(DG_MIB);
    struct dg_holding holding = {0};
    struct sample wanted;
    struct sample other;
    size_t chunks;

    (void)state;
    make_sample(&wanted, "wanted", 100, 'a');
    make_sample(&other, "changed", 100, 'b');
    make_sample(&other, "short", 99, 'a');
    assert_int_equal(obtain(cache, &holding, &wanted, "changed", &chunks), -EBADMSG);
    dg_holding_release(&holding);
    assert_int_equal(obtain(cache, &holding, &wanted, "short", &chunks), -EIO);
    dg_holding_release(&holding);
    assert_int_equal(obtain(cache, &holding, &wanted, NULL, &chunks), -EIO);
    dg_holding_release(&holding);
    assert_int_equal(rmdir(dg_cache_folder(cache)), 0); /* not even a draft is left */
    dg_cache_close(cache);
}

static void a_doubted_file_is_checked_and_a_huge_one_refused(void **state)
{
    struct dg_cache *cache = open_cache(DG_MIB);
    struct dg_holding holding = {0};
    struct sample sample;
    char path[PATH_MAX];
    size_t chunks;

    (void)state;
    make_sample(&sample, "file", 3, 'a');
    assert_int_equal(obtain(cache, &holding, &sample, "file", &chunks), 0);
    assert_int_equal(dg_path_join(path, dg_cache_folder(cache), sample.hash, NULL), 0);
    assert_int_equal(dg_file_replace(path, "bad", 3, 0400, NULL), 0);
    dg_holding_doubt(&holding, sample.hash);
    dg_holding_release(&holding);
    assert_int_equal(use_once(cache, &sample), 1);

    sample.file.size = INT64_MAX;
    assert_int_equal(
        dg_cache_hold(cache, &holding, &(struct dg_files){&sample.file, 1}, NULL, NULL), -ENOSPC);
    dg_holding_release(&holding);
    dg_cache_close(cache);
}

static void the_least_recently_used_goes_first_and_a_held_file_never(void **state)
{
    struct dg_cache *cache = open_cache(350 * DG_KIB);
    struct dg_holding holding = {0};
    struct sample samples[4];
    size_t chunks;

    (void)state;
    for (int i = 0; i < 4; i++)
        make_sample(&samples[i], &"abcd"[i], 100 * DG_KIB, (char)i);
    assert_int_equal(obtain(cache, &holding, &samples[0], samples[0].file.path, &chunks), 0);
    assert_int_equal(use_once(cache, &samples[1]) + use_once(cache, &samples[2]), 2);
    assert_int_equal(use_once(cache, &samples[1]), 0);
    assert_int_equal(use_once(cache, &samples[3]), 1);
    assert_int_equal(use_once(cache, &samples[0]) + use_once(cache, &samples[1]), 0);
    assert_int_equal(use_once(cache, &samples[2]), 1);
    dg_holding_release(&holding);
    dg_cache_close(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_file_of_any_size_comes_once_even_across_a_restart),
        scratch_test(wrong_bytes_never_reach_the_cache),
        scratch_test(a_doubted_file_is_checked_and_a_huge_one_refused),
        scratch_test(the_least_recently_used_goes_first_and_a_held_file_never),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
