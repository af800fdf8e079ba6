/* Which cipher two offices agree on. With the argument `own`, the program has libgcrypt itself. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/macros.h"
#include "postoffice/crypto/cipher.h"
#include "postoffice/greeting.h"
#include "testing.h"

enum {
    CHACHA = 1 << DG_CIPHER_CHACHA20_POLY1305,
    GCM = 1 << DG_CIPHER_AES_GCM,
    PAIR = 1 << DG_CIPHER_AES_PAIR,
    UNKNOWN = 1 << 7,
};

static bool must_do_without;

static struct dg_greeter new_greeter(void)
{
    struct dg_greeter greeter;

    assert_int_equal(dg_greeter_init(&greeter, "", DG_CIPHER_AUTO), 0);
    return greeter;
}

static void the_best_cipher_that_both_have_is_chosen(void **state)
{
    const struct dg_greeter greeter = new_greeter();
    const unsigned single = dg_cipher_is_available(DG_CIPHER_AES_GCM) ? GCM : CHACHA;
    const unsigned best = dg_cipher_is_available(DG_CIPHER_AES_PAIR) ? PAIR : single;
    const struct {
        unsigned offered, chosen;
    } cases[] = {
        {CHACHA | GCM | PAIR | UNKNOWN, best},
        {CHACHA | GCM, single}, /* from version 0.1, or without libgcrypt */
        {CHACHA, CHACHA},
        {UNKNOWN, 0},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_greeting request = dg_greeter_offer(&greeter);

        assert_int_equal(request.ciphers, CHACHA | single | best);
        request.ciphers = cases[i].offered;

        const struct dg_greeting reply = dg_greeter_choose(&greeter, &request);
        const enum dg_cipher agreed = dg_greeter_agreed(&greeter, &reply);
        assert_int_equal(reply.ciphers, cases[i].chosen);
        assert_int_equal(agreed == DG_CIPHER_AUTO ? 0 : 1U << agreed, cases[i].chosen);
    }
}

static void the_pair_is_neither_offered_nor_taken_without_libgcrypt(void **state)
{
    const struct dg_greeter greeter = new_greeter();
    struct dg_greeting greeting = dg_greeter_offer(&greeter);

    (void)state;
    if (!must_do_without)
        skip();
    assert_int_equal(greeting.ciphers & PAIR, 0);
    greeting.ciphers = PAIR;
    assert_int_equal(dg_greeter_agreed(&greeter, &greeting), DG_CIPHER_AUTO);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_cipher_that_both_have_is_chosen),
        cmocka_unit_test(the_pair_is_neither_offered_nor_taken_without_libgcrypt),
    };
    struct dg_error error;

    (void)argv;
    if (argc > 1)
        (void)dlopen("libgcrypt.so.20", RTLD_NOW);
    must_do_without = argc > 1 || getenv("DESKGRID_GCRYPT");
    return dg_crypto_init(&error) < 0 ? EXIT_FAILURE : cmocka_run_group_tests(tests, NULL, NULL);
}
