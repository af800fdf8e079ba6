/* A closer look at a connection than <deskgrid/postoffice.h> gives, for finding faults. */
#ifndef DESKGRID_POSTOFFICE_INSPECT_H
#define DESKGRID_POSTOFFICE_INSPECT_H

#include <deskgrid/postoffice.h>
#include <deskgrid/udpsocket.h>

/* Where datagrams for the peer are sent. False if nowhere yet, or through the relay. */
bool dg_office_peer_address(struct dg_office *office, dg_peer peer, struct dg_address *address);

/* Finds the path's MTU and rate anew, and looks for a better route now. */
void dg_office_reconsider(struct dg_office *office, dg_peer peer);

#endif
