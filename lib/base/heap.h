/* Keeping a daemon's memory at what it uses now, rather than the most that it ever has. */
#ifndef DESKGRID_BASE_HEAP_H
#define DESKGRID_BASE_HEAP_H

/* Before any thread starts, since a thread's own heap could not be trimmed at its end. */
void dg_heap_share_among_threads(void);

/* Gives the pages that hold nothing back to the system. */
void dg_heap_trim(void);

#endif
