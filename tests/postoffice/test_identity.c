#include "scratch.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "postoffice/crypto/cipher.h"
#include "postoffice/crypto/identity.h"

/* Alice's key pair of RFC 7748, section 6.1. */
#define SECRET "dwdtCnMYpX08FsFyUbJmRd9ML4frwJkqsXf7pR25LCo"
#define PUBLIC "hSDwCYkwp1R0i33ctD73Wg2_Og0mOBr066SpjqqbTmo"

static int load_text(struct dg_identity *identity, const char *text, struct dg_error *error)
{
    assert_int_equal(dg_file_replace("key", text, strlen(text), 0600, NULL), 0);
    return dg_identity_load(identity, "key", error);
}

static void a_new_key_is_private_and_is_kept(void **state)
{
    struct dg_identity made, loaded, other;
    struct stat status;

    (void)state;
    assert_int_equal(dg_identity_load(&made, "key", NULL), 0);
    assert_int_equal(dg_identity_load(&loaded, "key", NULL), 0);
    assert_int_equal(dg_identity_load(&other, "other", NULL), 0);
    assert_memory_equal(&made, &loaded, sizeof made);
    assert_memory_not_equal(&made, &other, sizeof made);
    assert_int_equal(stat("key", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(dg_identity_load(&other, "no/folder", NULL), -ENOENT);
}

static void version_1_files_stay_readable(void **state)
{
    static const char *const files[] = {
        "deskgrid-secret-key 1 " SECRET "\n",
        "\xef\xbb\xbf\r\ndeskgrid-secret-key 1 " SECRET " \r\n\r\n",
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(files); i++) {
        struct dg_identity identity;
        char text[DG_KEY_TEXT_SIZE];

        assert_int_equal(load_text(&identity, files[i], NULL), 0);
        dg_key_format(identity.public_key, text);
        assert_string_equal(text, PUBLIC);
    }
}

static void other_files_are_refused_with_the_reason(void **state)
{
    static const char *const cases[][2] = {
        {"", "not a deskgrid key file"},
        {"ssh-ed25519 AAAA", "not a deskgrid key file"},
        {"deskgrid-secret-key 2 " SECRET, "unknown version"},
        {"deskgrid-secret-key", "damaged"},
        {"deskgrid-secret-key 1 dwdtCnMY", "damaged"},
        {"deskgrid-secret-key 1 " SECRET " more", "damaged"},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_identity identity;
        struct dg_error error;

        assert_int_equal(load_text(&identity, cases[i][0], &error), -EINVAL);
        assert_non_null(strstr(error.text, cases[i][1]));
    }
}

static void a_key_has_one_spelling(void **state)
{
    uint8_t key[DG_KEY_SIZE];
    char text[] = PUBLIC;

    (void)state;
    assert_true(dg_key_parse(key, PUBLIC "@rest", strlen(PUBLIC)));
    assert_false(dg_key_parse(key, PUBLIC, strlen(PUBLIC) - 1));
    assert_false(dg_key_parse(key, PUBLIC "=", strlen(PUBLIC) + 1));
    for (int byte = 0; byte < 256; byte++) {
        char again[DG_KEY_TEXT_SIZE];

        text[0] = text[sizeof text - 2] = (char)byte;
        if (dg_key_parse(key, text, sizeof text - 1)) {
            dg_key_format(key, again);
            assert_string_equal(again, text);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_new_key_is_private_and_is_kept),
        scratch_test(version_1_files_stay_readable),
        scratch_test(other_files_are_refused_with_the_reason),
        cmocka_unit_test(a_key_has_one_spelling),
    };

    return dg_crypto_init(NULL) < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
