#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "protocol/cache.h"
#include "protocol/hash.h"
#include "scratch.h"

/* Fetches that have not been answered yet, and the download that the answers go to. */
struct wire {
    struct dg_message fetches[1024];
    struct dg_file twice[2];
    size_t asked, answered, chunks;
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

static struct wire *begin(struct dg_cache *cache, struct dg_holding *holding, struct sample *sample)
{
    struct wire *wire = test_calloc(1, sizeof *wire);

    wire->twice[0] = wire->twice[1] = sample->file;

    const struct dg_job_spec spec = {.files = {wire->twice, 2}};
    for (size_t step = 0; !dg_cache_check(cache, &spec, &step);)
        continue;
    wire->download = dg_download_new(1, (struct dg_outlet){queue_fetch, wire});
    assert_int_equal(dg_cache_hold(cache, holding, &spec.files, wire->download, NULL), 0);
    deliver_chunk(wire, NULL);
    return wire;
}

/* Answers fetches until so many chunks with bytes have crossed, or the download ends. */
static void carry(struct wire *wire, const char *source, size_t chunks)
{
    while (wire->rc == -EINPROGRESS && wire->chunks < chunks) {
        const struct dg_message *fetch = &wire->fetches[wire->answered];

        assert_in_range(wire->asked - wire->answered++, 1, 12); /* 3 MiB */
        wire->chunks += fetch->fetch.size > 0 || wire->twice[0].size == 0;
        dg_serve_fetch(fetch, source, (struct dg_outlet){deliver_chunk, wire});
    }
}

static int end(struct wire *wire, size_t *chunks)
{
    const int rc = wire->rc;

    *chunks = wire->chunks;
    dg_download_free(wire->download);
    test_free(wire);
    return rc;
}

/* Brings the file into the cache from `source`, and counts the chunks that this took. */
static int obtain(struct dg_cache *cache, struct dg_holding *holding, struct sample *sample,
                  const char *source, size_t *chunks)
{
    struct wire *wire = begin(cache, holding, sample);

    carry(wire, source, SIZE_MAX);
    return end(wire, chunks);
}

static void obtain_part(struct dg_cache *cache, struct dg_holding *holding, struct sample *sample,
                        size_t chunks)
{
    struct wire *wire = begin(cache, holding, sample);

    carry(wire, sample->file.path, chunks);
    assert_int_equal(end(wire, &chunks), -EINPROGRESS);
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
    dg_cache_doubt(holding.cache, sample.hash);
    dg_holding_release(&holding);
    assert_int_equal(use_once(cache, &sample), 1);

    struct dg_download *download = dg_download_new(1, (struct dg_outlet){0});
    struct sample huge;
    make_sample(&huge, "huge", 3, 'h');
    huge.file.size = INT64_MAX;
    assert_int_equal(
        dg_cache_hold(cache, &holding, &(struct dg_files){&huge.file, 1}, download, NULL), -ENOSPC);
    dg_download_free(download);
    dg_holding_release(&holding);
    assert_int_equal(use_once(cache, &sample), 0);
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

static void a_download_goes_on_where_it_was_even_across_a_restart(void **state)
{
    struct dg_cache *cache = open_cache(100 * DG_MIB);
    struct dg_holding holding = {0};
    struct sample sample;

    (void)state;
    make_sample(&sample, "file", 5 * DG_MIB - 1, 'x');
    obtain_part(cache, &holding, &sample, 3);
    obtain_part(cache, &holding, &sample, 6);
    dg_holding_release(&holding);
    dg_cache_close(cache);
    cache = open_cache(100 * DG_MIB);
    assert_int_equal(use_once(cache, &sample), 20 - 3 - 6);
    assert_int_equal(use_once(cache, &sample), 0);
    dg_cache_close(cache);
}

static void after_a_rewind_each_chunk_counts_once(void **state)
{
    struct dg_cache *cache = open_cache(100 * DG_MIB);
    struct sample sample;
    size_t chunks;

    (void)state;
    for (size_t late = 0; late < 3; late++) {
        struct dg_holding holding = {0};

        make_sample(&sample, "file", 2 * DG_MIB, (char)late);

        struct wire *wire = begin(cache, &holding, &sample);
        carry(wire, "file", 3);
        wire->asked = wire->answered + late; /* the other fetches are lost */
        dg_download_rewind(wire->download);
        deliver_chunk(wire, NULL);
        carry(wire, "file", SIZE_MAX);
        assert_int_equal(end(wire, &chunks), 0);
        assert_int_equal(chunks, 8 + late);
        dg_holding_release(&holding);
    }
    dg_cache_close(cache);
}

static void a_draft_of_any_content_leads_to_the_right_file(void **state)
{
    static const struct {
        size_t size;
        char filling;
        size_t chunks;
    } drafts[] = {
        {1, 'x', 4},          {DG_MIB - 1, 'x', 1},   {DG_MIB, 'x', 0},
        {DG_MIB + 1, 'x', 4}, {DG_MIB / 2, 0, 2 + 4},
    };
    struct sample sample;
    struct sample draft;
    char path[PATH_MAX];

    (void)state;
    make_sample(&sample, "file", DG_MIB, 'x');
    snprintf(path, sizeof path, "cache-1/" DG_DRAFT_PREFIX "%s", sample.hash);
    for (size_t i = 0; i < DG_LENGTH(drafts); i++) {
        struct dg_cache *cache = open_cache(0);

        make_sample(&draft, path, drafts[i].size, drafts[i].filling);
        assert_int_equal(use_once(cache, &sample), drafts[i].chunks);
        assert_int_equal(rmdir(dg_cache_folder(cache)), 0);
        dg_cache_close(cache);
    }
}

static void a_draft_counts_towards_the_limit(void **state)
{
    struct dg_cache *cache = open_cache(3 * DG_MIB / 2);
    struct dg_holding holding = {0};
    struct sample broken_off;
    struct sample next;

    (void)state;
    make_sample(&broken_off, "a", DG_MIB, 'a');
    make_sample(&next, "b", DG_MIB, 'b');
    obtain_part(cache, &holding, &broken_off, 3);
    dg_holding_release(&holding);
    assert_int_equal(use_once(cache, &next), 4);
    assert_int_equal(use_once(cache, &broken_off), 4);
    dg_cache_close(cache);
}

static void two_downloads_of_one_file_do_not_collide(void **state)
{
    struct dg_cache *cache = open_cache(100 * DG_MIB);
    struct dg_holding holdings[2] = {0};
    struct wire *wires[2];
    struct sample sample;
    size_t chunks;

    (void)state;
    make_sample(&sample, "file", DG_MIB, 'x');
    for (size_t i = 0; i < 2; i++)
        wires[i] = begin(cache, &holdings[i], &sample);
    for (size_t turn = 0; turn < 8; turn++)
        carry(wires[turn % 2], "file", turn / 2 + 1);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(end(wires[i], &chunks), 0);
        dg_holding_release(&holdings[i]);
    }
    dg_cache_close(cache);
    cache = open_cache(100 * DG_MIB);
    assert_int_equal(use_once(cache, &sample), 0);
    dg_cache_close(cache);
}

static void a_link_to_a_file_leaves_it_trusted(void **state)
{
    struct dg_cache *cache = open_cache(DG_MIB);
    struct dg_download *download = dg_download_new(1, (struct dg_outlet){0});
    struct dg_holding holding = {0};
    struct sample sample;
    struct stat before;
    struct stat after;
    char path[PATH_MAX];

    (void)state;
    make_sample(&sample, "file", 3, 'a');
    assert_int_equal(use_once(cache, &sample), 1);
    assert_int_equal(dg_path_join(path, dg_cache_folder(cache), sample.hash, NULL), 0);
    assert_int_equal(stat(path, &before), 0);
    do { /* until the file system's coarse clock has moved */
        unlink("link");
        assert_int_equal(link(path, "link"), 0);
        assert_int_equal(stat(path, &after), 0);
    } while (memcmp(&before.st_ctim, &after.st_ctim, sizeof after.st_ctim) == 0);
    assert_int_equal(
        dg_cache_hold(cache, &holding, &(struct dg_files){&sample.file, 1}, download, NULL), 0);
    assert_false(dg_download_includes(download, sample.hash));
    dg_download_free(download);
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
        scratch_test(a_download_goes_on_where_it_was_even_across_a_restart),
        scratch_test(after_a_rewind_each_chunk_counts_once),
        scratch_test(a_draft_of_any_content_leads_to_the_right_file),
        scratch_test(a_draft_counts_towards_the_limit),
        scratch_test(two_downloads_of_one_file_do_not_collide),
        scratch_test(a_link_to_a_file_leaves_it_trusted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
