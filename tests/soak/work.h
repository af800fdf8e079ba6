/* What the soak test's programs share. oracle.py knows what they must print and write. A function
 * that fails says why and exits, as a user's program would. */
#ifndef DESKGRID_SOAK_WORK_H
#define DESKGRID_SOAK_WORK_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
    INPUT_LIMIT = 1 << 20,
};

_Noreturn void give_up(const char *what);
unsigned number_in(const char *text);
void nap(unsigned us);

uint32_t mix(uint32_t value, uint32_t with);
uint32_t sum_of(const uint8_t *bytes, size_t size);

/* Both return the size, which is at most `limit`. */
size_t read_stream(FILE *stream, void *bytes, size_t limit);
size_t read_file(const char *path, void *bytes, size_t limit);
/* The file is a line of text, and then the bytes. */
void write_output(const char *path, const char *line, const void *bytes, size_t size);

/* Leaves the state as it is if there is no checkpoint. */
void restore(void *state, size_t size);
void save(const void *state, size_t size);

#endif
