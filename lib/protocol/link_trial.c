#include "protocol/link_trial.h"

#include <sodium.h>
#include <sys/statvfs.h>

#include "postoffice/inspect.h"
#include "udpsocket/address.h"
#include "udpsocket/socket.h"

enum {
    FILLER_SIZE = 1600,
    IPV4_HEADERS = 28, /* with UDP's */
    IPV6_HEADERS = 48,
};

static unsigned packet_size(size_t datagram, const struct dg_address *address)
{
    return (unsigned)datagram + (dg_address_is_ipv4(address) ? IPV4_HEADERS : IPV6_HEADERS);
}

/* A new socket shows what the next rank will get. Linux reports twice what it has granted. */
static unsigned granted_buffer(void)
{
    const struct dg_address loopback =
        dg_address_from_ipv4((struct in_addr){htonl(INADDR_LOOPBACK)});
    struct dg_socket *sock = NULL;
    int receiving = 0;
    int sending = 0;
    socklen_t size = sizeof(int);

    if (dg_socket_open(&sock, &loopback, NULL) < 0)
        return 0;
    getsockopt(dg_socket_fd(sock), SOL_SOCKET, SO_RCVBUF, &receiving, &size);
    getsockopt(dg_socket_fd(sock), SOL_SOCKET, SO_SNDBUF, &sending, &size);
    dg_socket_close(sock);
    return (unsigned)DG_MIN(receiving, sending) / 2;
}

struct dg_vitals dg_measure_vitals(struct dg_office *office, dg_peer peer, const char *folder)
{
    struct dg_vitals vitals = {.free_disk = INT64_MAX, .socket_buffer = granted_buffer()};
    struct dg_address address;
    struct statvfs volume;

    if (folder && statvfs(folder, &volume) == 0)
        vitals.free_disk = (uint64_t)volume.f_bavail * volume.f_frsize;
    if (dg_office_peer_address(office, peer, &address))
        vitals.interface_mtu =
            packet_size(dg_socket_first_hop(&address).largest_datagram, &address);
    return vitals;
}

uint64_t dg_time_of_day_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * (DG_SECOND / DG_US) + (uint64_t)now.tv_nsec / DG_US;
}

struct dg_link_end dg_measure_link_end(struct dg_office *office, dg_peer peer)
{
    struct dg_peer_stats stats = {0};
    struct dg_address address;

    dg_office_peer_stats(office, peer, &stats);

    const bool is_udp =
        dg_route_is_udp(stats.route) && dg_office_peer_address(office, peer, &address);
    return (struct dg_link_end){stats.route, is_udp ? packet_size(stats.link.mtu, &address) : 0,
                                stats.link.lost_packets};
}

/* The bytes are random, so that they are not compressed. */
void dg_send_filler(struct dg_courier *courier, dg_peer peer)
{
    static const unsigned char seed[randombytes_SEEDBYTES];
    unsigned char bytes[FILLER_SIZE];

    randombytes_buf_deterministic(bytes, sizeof bytes, seed);
    dg_courier_send(courier, peer,
                    &(struct dg_message){
                        .type = DG_MSG_FILLER, .payload = bytes, .payload_size = sizeof bytes});
}

void dg_answer_ping(struct dg_courier *courier, dg_peer peer, const struct dg_ping *ping)
{
    const struct dg_pong pong = {ping->number, ping->sent_ns, dg_time_of_day_us(),
                                 dg_measure_link_end(courier->office, peer)};

    if (ping->wants_filler && pong.end.mtu < DG_FULL_MTU)
        dg_send_filler(courier, peer);
    dg_courier_send(courier, peer, &(struct dg_message){.type = DG_MSG_PONG, .pong = pong});
}
