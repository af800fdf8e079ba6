#include "script.h"

#include "fuzz.h"
#include "postoffice/letter.h"

struct script_event script_next(struct dg_reader *script)
{
    struct script_event event = {.bytes = fuzz_until_separator(script)};

    event.letter = (char)fuzz_below(&event.bytes, 256);
    event.seconds = event.letter == '+' ? fuzz_below(&event.bytes, 48) : 0;
    return event;
}

void script_deliver(const struct script_event *event, dg_peer from,
                    const struct dg_courier_handler *handler, void *context)
{
    const size_t size = dg_reader_left(&event->bytes);
    const struct dg_letter letter = {.sender_key = {event->letter}, .arrival_ns = dg_now_ns()};
    struct dg_message message;
    struct dg_error error;

    if (size == 0) {
        handler->gone(context, from, from % 2 ? -EHOSTUNREACH : -ECONNRESET);
    } else if (dg_message_decode(&message, event->bytes.at, size, &error) < 0) {
        handler->garbled(context, from, &error, &letter);
    } else {
        handler->message(context, from, &message, &letter);
        dg_arena_free(&message.arena);
    }
}
