#include "stage.h"

#include <pthread.h>
#include <sodium.h>
#include <string.h>

#include "base/clock.h"
#include "base/prng.h"
#include "postoffice/crypto/identity.h"
#include "udpconfirm/engine.h"
#include "wrap.h"

static struct stage {
    bool is_open, is_making_engine;
    uint64_t now_ns, random;
} stage;

void stage_open(void)
{
    stage = (struct stage){.is_open = true, .now_ns = 1000 * DG_SECOND};
}

void stage_close(void)
{
    stage.is_open = false;
}

bool stage_is_open(void)
{
    return stage.is_open;
}

void stage_move_clock(uint64_t ns)
{
    stage.now_ns += ns;
}

static void stop_loop(void *context)
{
    dg_loop_stop(context);
}

/* Timers that fall due with the one that ends the turn come after it, so if that has not fired,
 * the program has stopped the loop. */
bool stage_turn(struct dg_loop *loop)
{
    struct dg_timer timer = {0};

    dg_timer_start(loop, &timer, 0, stop_loop, loop);
    stage_move_clock(DG_US);

    const bool goes_on = dg_loop_run(loop) == 0 && !dg_timer_is_started(&timer);
    dg_timer_stop(&timer);
    return goes_on;
}

WRAP(uint64_t, dg_now_ns, void)
{
    return stage.is_open ? stage.now_ns : __real_dg_now_ns();
}

WRAP(uint64_t, dg_deadline_ns, int timeout_ms)
{
    return stage.is_open ? stage.now_ns : __real_dg_deadline_ns(timeout_ms);
}

WRAP(void, randombytes_buf, void *out, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)out)[i] = (uint8_t)dg_prng_next(&stage.random);
}

/* The curve would take most of the time. Both sides of this exchange also get the same result. */

WRAP(int, crypto_scalarmult_base, uint8_t *public_key, const uint8_t *secret_key)
{
    memcpy(public_key, secret_key, DG_KEY_SIZE);
    return 0;
}

WRAP(int, crypto_scalarmult, uint8_t *out, const uint8_t *secret_key, const uint8_t *public_key)
{
    for (size_t i = 0; i < DG_KEY_SIZE; i++)
        out[i] = secret_key[i] ^ public_key[i];
    return sodium_is_zero(public_key, DG_KEY_SIZE) ? -1 : 0;
}

/* Threads. */

WRAP(int, dg_engine_create, struct dg_engine **out, struct dg_error *error)
{
    stage.is_making_engine = true;

    const int rc = __real_dg_engine_create(out, error);
    stage.is_making_engine = false;
    return rc;
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *context)
{
    if (!stage.is_open)
        return __real_pthread_create(thread, attributes, run, context);
    if (!stage.is_making_engine)
        run(context);
    return 0;
}

WRAP(int, pthread_join, pthread_t thread, void **result)
{
    return stage.is_open ? 0 : __real_pthread_join(thread, result);
}
