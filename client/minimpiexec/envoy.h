/* minimpiexec's part on one host: a private slave that lives as long as its standard input.
 *
 * It writes lines that start with DG_ENVOY_MARK, among which a login script may have put others:
 *   hello VERSION HOSTNAME   at its start
 *   ready                    once the master has welcomed it
 *   error TEXT               before it gives up
 * After "hello" it reads its orders: the texts below, each ended by a NUL. They come this way since
 * anyone on the host can read a command line. */
#ifndef DESKGRID_MINIMPIEXEC_ENVOY_H
#define DESKGRID_MINIMPIEXEC_ENVOY_H

#define DG_ENVOY_OPTION "--envoy"
#define DG_ENVOY_MARK "minimpiexec-envoy-1 "

enum dg_envoy_order {
    DG_ENVOY_TOKEN,
    DG_ENVOY_NAME,
    DG_ENVOY_SLOTS,
    DG_ENVOY_FOLDER,
    DG_ENVOY_SEARCH_PATH,
    DG_ENVOY_ORDER_COUNT,
};

/* Returns the status to exit with. */
int dg_envoy_main(void);

#endif
