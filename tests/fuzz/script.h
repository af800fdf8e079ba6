/* An input that is a list of events, for a program on a stage. Each is a sender's letter and its
 * message. With no message, the sender's connection ends. The letter '+' lets some seconds pass. */
#ifndef DESKGRID_TESTS_FUZZ_SCRIPT_H
#define DESKGRID_TESTS_FUZZ_SCRIPT_H

#include "base/wire.h"
#include "protocol/courier.h"

enum {
    SCRIPT_TURNS = 5, /* of a loop, after each event */
};

struct script_event {
    char letter;
    struct dg_reader bytes;
    unsigned seconds;
};

struct script_event script_next(struct dg_reader *script);

/* As a courier would. The sender's key is its letter. */
void script_deliver(const struct script_event *event, dg_peer from,
                    const struct dg_courier_handler *handler, void *context);

#endif
