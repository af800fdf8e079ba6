/* Calls each library whose USE_ switch is set. It is C, and also C++. */
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : abort())

#ifdef USE_UDPSOCKET
#include <deskgrid/udpsocket.h>
#endif
#ifdef USE_UDPCONFIRM
#include <deskgrid/udpconfirm.h>
#endif
#ifdef USE_POSTOFFICE
#include <deskgrid/postoffice.h>
#endif
#ifdef USE_PLACEMENT
#include <deskgrid/placement.h>
#endif
#ifdef USE_CLIENT
#include <deskgrid/client.h>
#endif
#ifdef USE_CHECKPOINT
#include <deskgrid/checkpoint.h>
#endif
#ifdef USE_TASK
#include <deskgrid/task.h>
#endif
#ifdef USE_AGENT
#include <deskgrid/agent.h>
#elif defined USE_MPI
#include <mpi.h>
#elif defined USE_CLIENT && (__has_include(<mpi.h>) || __has_include("base/error.h"))
#error "headers that this program has not asked for are in its way"
#endif

int main(void)
{
#ifdef USE_UDPSOCKET
    struct dg_address address;
    EXPECT(dg_address_parse(&address, "127.0.0.1:7", NULL) == 0 && address.port == 7);
#endif
#ifdef USE_UDPCONFIRM
    dg_link_free(NULL);
#endif
#ifdef USE_POSTOFFICE
    static struct dg_office_options options;
    struct dg_office *office;
    options.listen = "127.0.0.1:0";
    EXPECT(dg_office_open(&office, &options, NULL) == 0);
    dg_office_close(office);
#endif
#ifdef USE_PLACEMENT
    struct dg_plan *plan;
    EXPECT(dg_plan_parse(&plan, "0 -> 2", 6, NULL) == 0 && dg_plan_ranks(plan) == 3);
#endif
#ifdef USE_CLIENT
    struct dg_client *client;
    EXPECT(dg_client_new(&client, "/nonexistent", NULL) == 0);
    EXPECT(dg_client_request(client, "<jobs/>", 7, NULL, NULL, NULL) < 0);
#endif
#ifdef USE_CHECKPOINT
    EXPECT(dg_checkpoint_commit(NULL) == 0);
#endif
#if defined USE_MPI || defined USE_AGENT
    EXPECT(MPI_Init(NULL, NULL) == MPI_SUCCESS);
#ifdef USE_AGENT
    dg_agent_close(dg_agent_open(MPI_COMM_WORLD, 1, 1));
#endif
    EXPECT(MPI_Finalize() == MPI_SUCCESS);
#endif
    return 0;
}
