#include "postoffice/names.h"

const char *const dg_cipher_names[] = {
    [DG_CIPHER_AUTO] = "auto",
    [DG_CIPHER_AES_GCM] = "aes-gcm",
    [DG_CIPHER_CHACHA20_POLY1305] = "chacha20-poly1305",
    NULL,
};

const char *const dg_compression_names[] = {
    [DG_COMPRESSION_ADAPTIVE] = "adaptive",
    [DG_COMPRESSION_NONE] = "none",
    [DG_COMPRESSION_LZ4] = "lz4",
    [DG_COMPRESSION_ZSTD] = "zstd",
    NULL,
};

const char *const dg_transport_names[] = {
    [DG_TRANSPORT_AUTO] = "auto",
    [DG_TRANSPORT_UDP] = "udp",
    [DG_TRANSPORT_TCP] = "tcp",
    NULL,
};

const char *const dg_route_names[] = {
    [DG_ROUTE_NONE] = "none",
    [DG_ROUTE_SHARED_MEMORY] = "shared-memory",
    [DG_ROUTE_UDP] = "udp",
    [DG_ROUTE_PUNCHED] = "punched",
    [DG_ROUTE_TCP] = "tcp",
    [DG_ROUTE_RELAY] = "relay",
    NULL,
};
