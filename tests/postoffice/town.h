/* A town of real offices on the stage, and a simulated network between them. While the stage is
 * open, nothing is sent on any socket. */
#ifndef DESKGRID_TESTS_POSTOFFICE_TOWN_H
#define DESKGRID_TESTS_POSTOFFICE_TOWN_H

#include "postoffice/office.h"
#include "stage.h"
#include "udpsocket/streams.h"

enum {
    TOWN_RELAY, /* the number of the office that everyone can always reach */
    TOWN_SIZE = 4,
};

/* How the other offices can reach each other. */
enum town_network {
    TOWN_OPEN,
    TOWN_ONLY_TCP,
    TOWN_BEHIND_NAT,
    TOWN_ONLY_RELAY,
    TOWN_NETWORKS,
};

struct town_datagram {
    unsigned to;
    struct dg_path path; /* as its receiver sees it */
    size_t size;
    uint8_t bytes[DG_STREAM_DATAGRAM_LIMIT];
};

/* Opens the stage too. */
void town_open(void);
void town_set_network(enum town_network network);

/* Gives the office that number, and writes its card. Take it out, with NULL, after closing it. */
void town_settle(unsigned number, struct dg_office *office, char card[DG_CARD_SIZE]);
struct dg_path town_path_from(unsigned number, enum dg_carrier carrier);

/* Takes the oldest datagram off the network; NULL if there is none. It lasts until the next call.
 */
struct town_datagram *town_intercept(void);
void town_deliver(const struct town_datagram *datagram);

/* Moves the clock, lets each office take a step, and delivers what is on its way. */
void town_pass(uint64_t ns);

#endif
