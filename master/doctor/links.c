/* Findings about the network. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "doctor/notes.h"

enum {
    /* A link that loses 1 % of 1,200 packets is found 99 times in 100, and hardly ever cleared. */
    TELLING_PACKETS = 400,
    LEAST_LOST = 5,
    LOSSY_ONE_IN = 250,
    CLEAN_ONE_IN = 1000,
    CONGESTED_PERCENT = 3, /* up to which jobs that fill a link may be the cause */
    MTU_PRECISION = 16,
    SUGGESTED_FIRST_PORT = 7420,
};

static const struct dg_host_facts *end_of(const struct dg_facts *facts,
                                          const struct dg_tried_link *link, size_t end)
{
    return &facts->hosts[link->ends[end]];
}

static enum dg_link_verdict verdict_of(bool is_faulty)
{
    return is_faulty ? DG_FAULTY : DG_SOUND;
}

static enum dg_link_verdict has_no_route(const struct dg_facts *facts,
                                         const struct dg_tried_link *link)
{
    if (link->ends[0] == DG_MASTER_HOST || link->ends[1] == DG_MASTER_HOST)
        return DG_UNTOLD;
    (void)facts;
    return verdict_of(link->facts.route == DG_ROUTE_NONE);
}

static bool is_relayed_for_nat(const struct dg_facts *facts, const struct dg_tried_link *link)
{
    const struct dg_host_facts *one = end_of(facts, link, 0);
    const struct dg_host_facts *other = end_of(facts, link, 1);

    return link->facts.route == DG_ROUTE_RELAY && (one->is_behind_nat || other->is_behind_nat) &&
           one->reaches_master_by_udp && other->reaches_master_by_udp;
}

static enum dg_link_verdict blocks_udp(const struct dg_facts *facts,
                                       const struct dg_tried_link *link)
{
    if (link->facts.route == DG_ROUTE_NONE || is_relayed_for_nat(facts, link))
        return DG_UNTOLD;
    return verdict_of(!dg_route_is_udp(link->facts.route));
}

static bool has_small_interface(const struct dg_host_facts *host)
{
    return host->vitals.interface_mtu > 0 && host->vitals.interface_mtu < DG_FULL_MTU;
}

static bool explains_mtu(const struct dg_host_facts *host, unsigned mtu)
{
    return has_small_interface(host) && host->vitals.interface_mtu <= mtu + MTU_PRECISION;
}

static enum dg_link_verdict drops_large(const struct dg_facts *facts,
                                        const struct dg_tried_link *link)
{
    const unsigned mtu = link->facts.mtu;

    if (mtu == 0 || explains_mtu(end_of(facts, link, 0), mtu) ||
        explains_mtu(end_of(facts, link, 1), mtu))
        return DG_UNTOLD;
    return verdict_of(mtu < DG_FULL_MTU);
}

static enum dg_link_verdict loses(const struct dg_facts *facts, const struct dg_tried_link *link)
{
    const uint64_t packets = link->facts.packets;
    const uint64_t lost = link->facts.lost;

    (void)facts;
    if (!dg_route_is_udp(link->facts.route))
        return DG_UNTOLD;
    if (packets >= TELLING_PACKETS && lost * CLEAN_ONE_IN <= packets)
        return DG_SOUND;
    return packets >= TELLING_PACKETS / 4 && lost >= LEAST_LOST && lost * LOSSY_ONE_IN >= packets
               ? DG_FAULTY
               : DG_UNTOLD;
}

static const char *where(struct dg_notes *notes, const struct dg_blame *blame)
{
    const char *all = dg_notes_names(notes, blame->sides, 0, NULL);
    const char *text;

    if (blame->scope == DG_EVERYWHERE)
        text = blame->sides[DG_MASTER_HOST] ? "throughout the pool" : "between all slaves";
    else if (blame->scope == DG_AT_HOSTS)
        text = dg_arena_printf(notes->arena, "to or from %s", all);
    else if (blame->scope == DG_AMONG)
        text = dg_arena_printf(notes->arena, "on %zu links among %s", blame->links, all);
    else if (blame->links == 1)
        text = dg_arena_printf(notes->arena, "between %s", all);
    else
        text = dg_arena_printf(notes->arena, "between %s on one side and %s on the other",
                               dg_notes_names(notes, blame->sides, DG_THIS_SIDE, NULL),
                               dg_notes_names(notes, blame->sides, DG_OTHER_SIDE, NULL));
    return text ? text : "";
}

/* The ports that the marked slaves use or, unless all have fixed theirs, that they should. */
struct ports {
    unsigned first, last; /* 0 if no slave is marked */
    bool are_fixed;
};

static struct ports ports_of(const struct dg_facts *facts, const unsigned char *marks)
{
    struct ports ports = {.are_fixed = true};
    unsigned slots = 0;

    for (size_t i = DG_MASTER_HOST + 1; i < facts->host_count; i++) {
        const struct dg_vitals *vitals = &facts->hosts[i].vitals;

        if (!marks[i])
            continue;
        ports.first = ports.first ? DG_MIN(ports.first, vitals->first_port) : vitals->first_port;
        ports.last = DG_MAX(ports.last, vitals->last_port);
        ports.are_fixed &= vitals->first_port > 0;
        slots = DG_MAX(slots, facts->hosts[i].slots);
    }
    return ports.are_fixed
               ? ports
               : (struct ports){SUGGESTED_FIRST_PORT, SUGGESTED_FIRST_PORT + slots, false};
}

/* Gives the finding the remedy for a firewall, and adds it. */
static void add_firewall(struct dg_notes *notes, const struct dg_blame *blame,
                         struct dg_pool_finding finding)
{
    const struct ports ports = ports_of(notes->facts, blame->sides);
    const unsigned master_port = notes->facts->hosts[DG_MASTER_HOST].vitals.first_port;
    struct dg_buffer commands = {0};

    if (ports.first > 0)
        dg_buffer_printf(&commands,
                         "sudo ufw allow %u:%u/udp\n"
                         "sudo firewall-cmd --add-port=%u-%u/udp  # instead, with firewalld\n",
                         ports.first, ports.last, ports.first, ports.last);
    if (blame->sides[DG_MASTER_HOST])
        dg_buffer_printf(&commands, "sudo ufw allow %u/udp  # on the master\n", master_port);
    finding.remedy =
        ports.are_fixed
            ? "Open the ports in the firewall there, and in any on the way."
            : dg_arena_printf(notes->arena,
                              "Start deskgrid-slave there with --ports %u-%u, and open those ports "
                              "in its firewall, and in any on the way.",
                              ports.first, ports.last);
    notes->arena->failed |= commands.failed;
    dg_notes_add(notes, finding, blame->sides, commands.data);
    dg_buffer_free(&commands);
}

static void tell_no_route(struct dg_notes *notes, const struct dg_blame *blame)
{
    const char *text = dg_arena_printf(
        notes->arena,
        "There is no route %s, not even through the master. MPI jobs that need one will fail.",
        where(notes, blame));

    add_firewall(notes, blame, (struct dg_pool_finding){DG_NO_ROUTE, DG_PROBLEM, .text = text});
}

static void tell_blocked_udp(struct dg_notes *notes, const struct dg_blame *blame)
{
    const char *detour = "goes over TCP or through the master's relay";

    if (blame->relayed_links == 0)
        detour = "goes over TCP";
    else if (blame->relayed_links == blame->links)
        detour = "cannot use TCP either, and goes through the master's relay";

    const char *text =
        dg_arena_printf(notes->arena, "UDP is blocked %s. Traffic %s, which is slower.",
                        where(notes, blame), detour);
    add_firewall(notes, blame, (struct dg_pool_finding){DG_BLOCKED_UDP, DG_PROBLEM, .text = text});
}

static void tell_dropped_large(struct dg_notes *notes, const struct dg_blame *blame)
{
    const char *text = dg_arena_printf(
        notes->arena,
        "The MTU is small %s: packets of more than about %u bytes vanish, though the interface "
        "takes them. Each connection loses time in finding that out.",
        where(notes, blame), blame->least_mtu);

    dg_notes_add(notes,
                 (struct dg_pool_finding){DG_SMALL_MTU, DG_PROBLEM, text,
                                          .remedy =
                                              "Raise the MTU of the tunnel or switch on the way. "
                                              "Or tell the interface there, if it is eth0:"},
                 blame->sides,
                 dg_arena_printf(notes->arena, "sudo ip link set eth0 mtu %u", blame->least_mtu));
}

static void tell_loss(struct dg_notes *notes, const struct dg_blame *blame)
{
    const double percent = 100 * (double)blame->lost / (double)blame->packets;
    const bool may_be_load = blame->busy_links == blame->links && percent < CONGESTED_PERCENT;
    const char *text = dg_arena_printf(
        notes->arena, "Packet loss is %.1f %% %s (%" PRIu64 " of %" PRIu64 "). %s", percent,
        where(notes, blame), blame->lost, blame->packets,
        may_be_load ? "Jobs were running, and may have filled the links: try again without them."
                    : "Each loss holds a message up until it is sent again.");

    dg_notes_add(notes,
                 (struct dg_pool_finding){DG_LOSS, may_be_load ? DG_WARNING : DG_PROBLEM, text,
                                          .remedy =
                                              "Use a cable instead of Wi-Fi, or try another cable "
                                              "or switch port. This counts an interface's errors:"},
                 blame->sides, "ip -s link");
}

static void check(struct dg_notes *notes, dg_symptom *symptom,
                  void (*tell)(struct dg_notes *, const struct dg_blame *))
{
    struct dg_blame blames[DG_BLAME_LIMIT];
    const size_t count = dg_blame(notes->facts, symptom, blames, notes->arena);

    for (size_t i = 0; i < count; i++)
        tell(notes, &blames[i]);
}

/* Marks the slaves whose NAT cannot be punched, and returns how many pairs suffer. Where only one
 * end's NAT changes ports, that is the one. */
static size_t mark_hard_nats(struct dg_notes *notes)
{
    const struct dg_facts *facts = notes->facts;
    size_t pairs = 0;

    memset(notes->marks, 0, facts->host_count);
    for (const struct dg_tried_link *link = facts->links; link < facts->links + facts->link_count;
         link++) {
        if (!is_relayed_for_nat(facts, link))
            continue;
        pairs++;
        for (size_t end = 0; end < 2; end++)
            notes->marks[link->ends[end]] |= end_of(facts, link, end)->is_behind_nat &&
                                             end_of(facts, link, end)->nat_changes_port >=
                                                 end_of(facts, link, 1 - end)->nat_changes_port;
    }
    return pairs;
}

static void tell_hard_nats(struct dg_notes *notes, size_t pairs)
{
    const struct ports ports = ports_of(notes->facts, notes->marks);
    const char *text = dg_arena_printf(
        notes->arena,
        "No hole can be punched in the NAT in front of %s. The traffic of %zu pair%s goes through "
        "the master's relay, which is slower.",
        dg_notes_names(notes, notes->marks, 0, NULL), pairs, dg_plural(pairs));
    const char *remedy = dg_arena_printf(
        notes->arena,
        "Start deskgrid-slave there with --ports %u-%u, and have the router forward those UDP "
        "ports "
        "to it unchanged. Or give a virtual machine or container a bridged network.",
        ports.first, ports.last);

    dg_notes_add(notes,
                 (struct dg_pool_finding){DG_NAT_RELAYED, DG_PROBLEM, text, .remedy = remedy},
                 notes->marks, NULL);
}

static void check_nats(struct dg_notes *notes)
{
    const size_t relayed_pairs = mark_hard_nats(notes);
    size_t count = 0;

    if (relayed_pairs > 0)
        tell_hard_nats(notes, relayed_pairs);
    for (size_t i = 0; i < notes->facts->host_count; i++)
        count += notes->marks[i] = notes->facts->hosts[i].is_behind_nat && !notes->marks[i];
    if (count == 0)
        return;

    const char *text = dg_arena_printf(
        notes->arena, "There is NAT in front of %s. Ranks punch holes in it when they first talk.",
        dg_notes_names(notes, notes->marks, 0, NULL));
    dg_notes_add(notes,
                 (struct dg_pool_finding){DG_NAT_PUNCHED, DG_WARNING, text,
                                          .remedy =
                                              "None is needed, as long as the master is reachable "
                                              "by UDP."},
                 notes->marks, NULL);
}

static const char *interface_mtu(struct dg_notes *notes, const struct dg_host_facts *host)
{
    return dg_arena_printf(notes->arena, "%u bytes", host->vitals.interface_mtu);
}

static void check_interfaces(struct dg_notes *notes)
{
    if (dg_notes_select(notes, has_small_interface) == 0)
        return;

    const char *text = dg_arena_printf(
        notes->arena, "The interface has a small MTU on %s. The same data takes more packets.",
        dg_notes_names(notes, notes->marks, 0, interface_mtu));
    dg_notes_add(notes,
                 (struct dg_pool_finding){DG_SMALL_MTU, DG_WARNING, text,
                                          .remedy = "A VPN needs that. Otherwise raise it, if the "
                                                    "interface is eth0:"},
                 notes->marks, "sudo ip link set eth0 mtu 1500");
}

void dg_diagnose_links(struct dg_notes *notes)
{
    check(notes, has_no_route, tell_no_route);
    check(notes, blocks_udp, tell_blocked_udp);
    check_nats(notes);
    check(notes, drops_large, tell_dropped_large);
    check_interfaces(notes);
    check(notes, loses, tell_loss);
}
