/* A letter, from its first byte to its opening. It waits in the mailbox as it travelled, so that
 * compression cannot make it cost more memory than its sender was given credit for. */
#ifndef DESKGRID_POSTOFFICE_LETTER_H
#define DESKGRID_POSTOFFICE_LETTER_H

#include "base/buffer.h"
#include "base/list.h"
#include "postoffice/compression/envelope.h"

struct dg_letter {
    struct dg_list in_pile, in_inbox;
    struct dg_contact *sender; /* while it is in the mailbox */
    int notice;                /* not 0: this is no letter, but the end of a connection */
    unsigned lane;
    enum dg_format format;
    uint64_t gap, arrival_ns;
    char sender_key[DG_KEY_TEXT_SIZE];
    size_t size;
    bool is_packed; /* the bytes are a run of blocks, each after a description of it */
    struct dg_buffer bytes;
    struct dg_xml *xml;
    struct dg_buffer followers; /* see dg_letter_absorb */
    size_t followers_taken;
};

/* NULL if out of memory. */
struct dg_letter *dg_letter_create(void);

/* Returns 0 or -ENOMEM. */
int dg_letter_append(struct dg_letter *letter, const struct dg_part *part);

/* The memory that it is charged with. */
static inline size_t dg_letter_cost(const struct dg_letter *letter)
{
    return sizeof *letter + letter->bytes.size + letter->followers.size;
}

/* Has a letter keep the next one of its lane, in no more memory than that took on the wire. Frees
 * that one and returns true, unless it is not small or there is no room. */
bool dg_letter_absorb(struct dg_letter *letter, struct dg_letter *next);

/* For a letter that has followers: returns its content as a letter of its own, and takes on that of
 * the first follower. NULL if out of memory. */
struct dg_letter *dg_letter_split(struct dg_letter *letter);

/* Expands and parses it. Returns 0, -ENOMEM, or -EINVAL if it is malformed. */
int dg_letter_open(struct dg_letter *letter);

#endif
