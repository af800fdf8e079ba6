/* The requests that people and other programs write in XML. docs/xml.md describes them. */
#ifndef DESKGRID_CLIENT_XML_REQUEST_H
#define DESKGRID_CLIENT_XML_REQUEST_H

#include "client/client.h"

/* Appends the master's <reply>. Where that comes in pages, they are joined. */
int dg_request_write_reply(struct dg_client *client, const struct dg_message *request,
                           struct dg_buffer *out, struct dg_error *error);

#endif
