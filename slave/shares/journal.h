/* What a share has told the master and must be able to tell again, in order, with the files on the
 * shelf that those messages name. It sends nothing itself. */
#ifndef DESKGRID_SLAVE_SHARES_JOURNAL_H
#define DESKGRID_SLAVE_SHARES_JOURNAL_H

#include "base/list.h"
#include "base/map.h"
#include "work/layout.h"
#include "work/records.h"

struct dg_entry {
    struct dg_list node;
    struct dg_message message;
    unsigned keeper;  /* the number of the one that it came from */
    bool is_answered; /* a checkpoint whose task has been let go on */
    size_t weight;
    struct dg_list files;
};

struct dg_journal {
    const char *job_folder;
    struct dg_list entries;
    struct dg_map shelf; /* from a hash to one of the files that have it */
    size_t weight;       /* about the memory that it takes */
};

#define DG_ENTRY(list_node) DG_OWNER(list_node, struct dg_entry, node)

void dg_journal_init(struct dg_journal *journal, const char *job_folder);

/* Takes the message's arena, and copies its payload. NULL when memory runs out. */
struct dg_entry *dg_journal_add(struct dg_journal *journal, struct dg_message *message,
                                unsigned keeper, size_t weight);

/* Forgets the entry, and removes its files. */
void dg_journal_remove(struct dg_journal *journal, struct dg_entry *entry);

/* Where a file of that hash is, if an entry names one. */
bool dg_journal_find_file(const struct dg_journal *journal, const char *hash, char path[PATH_MAX]);

/* The <output> that a receipt is for, or NULL for a repeat. */
struct dg_entry *dg_journal_find_output(const struct dg_journal *journal,
                                        const struct dg_message *receipt, bool is_gang);

/* The oldest of the unit's checkpoints; or, unless `number` is 0, that one. */
struct dg_entry *dg_journal_find_checkpoint(const struct dg_journal *journal, struct dg_unit unit,
                                            unsigned number);

/* Leaves the files. */
void dg_journal_free(struct dg_journal *journal);

#endif
