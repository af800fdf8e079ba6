/* Standard, padded base64, for bulk data. libsodium's takes constant time, which is right for keys
 * and ten times too slow for logs. */
#ifndef DESKGRID_BASE_BASE64_H
#define DESKGRID_BASE_BASE64_H

#include "base/buffer.h"

void dg_base64_append(struct dg_buffer *out, const void *bytes, size_t size);

/* Decodes in place, skipping white space, and puts a NUL after the bytes. Returns whether the text
 * was base64. */
bool dg_base64_decode(char *text, size_t *size);

#endif
