#include "commands/own_diagnosis.h"

#include <errno.h>
#include <unistd.h>

#include "postoffice/card.h"
#include "protocol/cards.h"

enum {
    KNOCK_MS = 1500,
};

/* What comes of a TCP connection to the master's port, from the least telling to the most. */
enum knock {
    UNROUTED,
    IGNORED,
    REFUSED,
    OPENED,
};

static enum knock knock_of(int code)
{
    if (code == 0)
        return OPENED;
    if (code == EINPROGRESS || code == ETIMEDOUT || code == EHOSTUNREACH)
        return IGNORED;
    return code == ECONNREFUSED ? REFUSED : UNROUTED;
}

static enum knock knock_at(const struct dg_address *address)
{
    const int family = dg_address_is_ipv4(address) ? AF_INET : AF_INET6;
    struct pollfd door = {socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), POLLOUT,
                          0};
    struct dg_sockaddr system;
    socklen_t size = sizeof(int);
    int code = ENETUNREACH;

    if (door.fd < 0)
        return UNROUTED;
    if (dg_address_to_system(address, family, &system))
        code = connect(door.fd, &system.any, system.size) == 0 ? 0 : errno;
    if (code == EINPROGRESS && poll(&door, 1, KNOCK_MS) == 1)
        getsockopt(door.fd, SOL_SOCKET, SO_ERROR, &code, &size);
    close(door.fd);
    return knock_of(code);
}

/* Loopback is this machine, and the master's only if it has no other address. */
static enum knock knock_at_all(const struct dg_card *card)
{
    enum knock best = UNROUTED;

    for (size_t i = 0; i < card->count && best < REFUSED; i++) {
        if (dg_address_is_loopback(&card->addresses[i]) && !dg_address_is_loopback(card->addresses))
            continue;

        const enum knock knock = knock_at(&card->addresses[i]);
        best = DG_MAX(best, knock);
    }
    return best;
}

static struct dg_pool_finding find_no_master(const char *card_text, struct dg_arena *arena)
{
    static const char *const causes[][2] = {
        [UNROUTED] = {"This machine has no route to it, or cannot look its name up.",
                      "Connect this machine to the master's network."},
        [IGNORED] = {"Nothing comes back by UDP or TCP.",
                     "See that its machine is on and still has that address, and open the port "
                     "in its firewall."},
        [REFUSED] = {"Its machine is there, but nothing listens on that port.",
                     "Start the master there, in the way that it was set up."},
        [OPENED] = {"Something listens there, but is stopped, or is not this pool's master.",
                    "If the master has a new --state folder, log in with a new token and an empty "
                    "DESKGRID_HOME. Otherwise restart it."},
    };
    struct dg_card card = {0};
    const enum knock knock =
        dg_card_parse(&card, card_text, NULL) == 0 ? knock_at_all(&card) : UNROUTED;
    struct dg_pool_finding finding = {DG_NO_MASTER, DG_PROBLEM,
                                      dg_arena_printf(arena, "The master at %s does not answer. %s",
                                                      dg_card_addresses(card_text),
                                                      causes[knock][0]),
                                      causes[knock][1], .master = true};

    if (knock == IGNORED) {
        dg_texts_add(&finding.commands, arena,
                     dg_arena_printf(arena, "sudo ufw allow %u", card.addresses[0].port));
    } else if (knock == REFUSED) {
        dg_texts_add(&finding.commands, arena, "deskgrid up  # if that made the pool");
        dg_texts_add(&finding.commands, arena,
                     "sudo systemctl start deskgrid-master  # if it is a service");
    }
    return finding;
}

static struct dg_pool_finding find_no_login(const char *text, struct dg_arena *arena)
{
    struct dg_pool_finding finding = {
        DG_NO_LOGIN, DG_PROBLEM, text,
        .remedy =
            "Log in with a token that the admin gets from 'deskgrid invite user NAME'. On the "
            "master's machine, set DESKGRID_HOME to DIR/admin. 'deskgrid up' starts a new pool."};

    dg_texts_add(&finding.commands, arena, "deskgrid login TOKEN");
    return finding;
}

bool dg_diagnose_failure(const struct dg_client *client, const struct dg_error *failure,
                         struct dg_diagnosis *diagnosis, struct dg_arena *arena)
{
    const char *master = dg_card_addresses(client->card);
    struct dg_pool_finding finding = {DG_OLD_VERSION, DG_PROBLEM, .master = true,
                                      .remedy = "Install deskgrid " DG_VERSION
                                                " or later there, and restart it."};

    if (failure->code == -ENOENT && !*client->card)
        finding = find_no_login(
            dg_arena_printf(arena, "%s is not logged in to a pool.", client->home), arena);
    else if (failure->code == -EACCES && client->has_met)
        finding = find_no_login(
            dg_arena_printf(arena, "The master at %s does not take the key in %s for a user's.",
                            master, client->home),
            arena);
    else if (failure->code == -EHOSTUNREACH || failure->code == -ENXIO)
        finding = find_no_master(client->card, arena);
    else if (failure->code == -EPROTONOSUPPORT)
        finding.text = dg_arena_printf(
            arena, "The master at %s has an old version, which cannot examine its pool.", master);
    else
        return false;
    *diagnosis = (struct dg_diagnosis){0};
    dg_diagnosis_add(diagnosis, &finding, arena);
    return !arena->failed;
}
