/* Sorts the datagrams that reach an office: handshakes, sealed packets and their signals. What
 * fits nowhere is dropped and counted, and never answered. */
#ifndef DESKGRID_POSTOFFICE_SORTER_H
#define DESKGRID_POSTOFFICE_SORTER_H

#include "udpconfirm/endpoint.h"

/* The endpoint's receiver; the context is the office. */
void dg_sort_datagram(void *context, const struct dg_path *path, uint8_t *datagram, size_t size);

#endif
