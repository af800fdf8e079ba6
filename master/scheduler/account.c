#include "scheduler/account.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* Past use fades with this time constant. */
#define MEMORY_S 3600.0
/* A slot that is held counts as this much use to come, so that users who start together split the
 * pool at once, and short tasks do not make it swing. */
#define FORESIGHT_S 5.0

static void catch_up(struct dg_account *account, uint64_t now_ns)
{
    if (now_ns <= account->since_ns)
        return;

    const double faded = -expm1(-(double)(now_ns - account->since_ns) / DG_SECOND / MEMORY_S);
    account->slot_seconds += faded * (account->slots * MEMORY_S - account->slot_seconds);
    account->since_ns = now_ns;
}

struct dg_account *dg_account_find(const struct dg_list *accounts, const char *user)
{
    DG_LIST_EACH (node, accounts) {
        struct dg_account *account = DG_OWNER(node, struct dg_account, node);

        if (strcmp(account->user, user) == 0)
            return account;
    }
    return NULL;
}

static struct dg_account *find_or_add(struct dg_list *accounts, const char *user)
{
    struct dg_account *account = dg_account_find(accounts, user);

    if (account)
        return account;
    account = calloc(1, sizeof *account);
    if (!account)
        return NULL;
    snprintf(account->user, sizeof account->user, "%s", user);
    dg_list_init(&account->jobs);
    dg_list_append(accounts, &account->node);
    return account;
}

struct dg_account *dg_account_enter(struct dg_list *accounts, const char *user, uint64_t now_ns)
{
    struct dg_account *account = find_or_add(accounts, user);
    double least = INFINITY;

    if (!account || dg_queue_enrol(&account->queue) < 0)
        return NULL;
    DG_LIST_EACH (node, accounts) {
        struct dg_account *other = DG_OWNER(node, struct dg_account, node);

        catch_up(other, now_ns);
        if (other->slots > 0)
            least = fmin(least, other->slot_seconds);
    }
    if (isfinite(least) && dg_list_is_empty(&account->jobs))
        account->slot_seconds = fmax(account->slot_seconds, least);
    return account;
}

void dg_accounts_free(struct dg_list *accounts)
{
    DG_LIST_EACH (node, accounts) {
        struct dg_account *account = DG_OWNER(node, struct dg_account, node);

        dg_queue_free(&account->queue);
        free(account);
    }
    dg_list_init(accounts);
}

void dg_account_hold(struct dg_account *account, int slots, uint64_t now_ns)
{
    catch_up(account, now_ns);
    account->slots += slots;
}

double dg_account_score(struct dg_account *account, unsigned fewer, uint64_t now_ns)
{
    catch_up(account, now_ns);
    return account->slot_seconds + FORESIGHT_S * (account->slots - fewer);
}
