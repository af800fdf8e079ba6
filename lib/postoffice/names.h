/* The words for an office's choices, in flags, messages and listings. */
#ifndef DESKGRID_POSTOFFICE_NAMES_H
#define DESKGRID_POSTOFFICE_NAMES_H

#include <deskgrid/postoffice.h>

/* Each is indexed by its enum, and ends with NULL. */
extern const char *const dg_cipher_names[];
extern const char *const dg_compression_names[];
extern const char *const dg_transport_names[];
extern const char *const dg_route_names[];

#endif
