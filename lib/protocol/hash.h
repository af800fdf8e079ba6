/* Files and secrets are known by their BLAKE2b-256 hash, in lower-case hexadecimal. */
#ifndef DESKGRID_PROTOCOL_HASH_H
#define DESKGRID_PROTOCOL_HASH_H

#include <sodium.h>
#include <stdbool.h>

#include "base/error.h"

enum {
    DG_HASH_TEXT_SIZE = 65,
};

void dg_hash_start(crypto_generichash_state *state);
void dg_hash_finish(crypto_generichash_state *state, char hash[DG_HASH_TEXT_SIZE]);

void dg_hash_text(const char *text, char hash[DG_HASH_TEXT_SIZE]);
int dg_hash_file(const char *path, char hash[DG_HASH_TEXT_SIZE], uint64_t *size,
                 struct dg_error *error);

/* A valid hash is also safe as a file's name. */
bool dg_hash_is_valid(const char *hash);

/* A key for a dg_map. It is secret to the process, so that a peer cannot choose two that collide.
 */
uint64_t dg_hash_key(const char *hash);

#endif
