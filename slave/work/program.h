/* Finding a job's program, making it fit to run, and telling why it did not. */
#ifndef DESKGRID_SLAVE_WORK_PROGRAM_H
#define DESKGRID_SLAVE_WORK_PROGRAM_H

#include "base/tree.h"

/* The first bytes of a program, followed by a NUL. */
struct dg_program_head {
    char text[257];
    size_t size;
};

/* It is empty if the file cannot be read. */
void dg_program_read_head(struct dg_program_head *head, int folder_fd, const char *path);

/* 3 or 0. */
size_t dg_byte_order_mark_size(const char *text, size_t size);

/* Whether it is text, which a shell runs if the kernel will not. */
bool dg_program_is_script(const struct dg_program_head *head);

/* Whether it is a script with a BOM, or whose first line ends in CRLF. */
bool dg_program_needs_mending(const struct dg_program_head *head);

/* Copies such a script as Linux would have saved it. Returns 0 or -errno. */
int dg_program_mend(int from, int to);

/* Looks for a bare name on this process's PATH. */
bool dg_program_find(const char *name, char path[PATH_MAX]);

/* Each of these writes "cannot run PROGRAM: ...". */

/* For exec's errno value. Returns whether another machine might do better. */
bool dg_program_explain_refusal(const char *program, const struct dg_program_head *head,
                                int refusal, struct dg_error *why);

/* Whether a program that ended with this status and began its standard error so never got to run,
 * for want of a library or of the interpreter that env was to find. */
bool dg_program_explain_exit(const char *program, const struct dg_program_head *head,
                             unsigned status, const char *first_error, struct dg_error *why);

#endif
