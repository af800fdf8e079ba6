#include <string.h>

#include "base/log.h"
#include "base/options.h"
#include "base/signals.h"
#include "base/text.h"
#include "client/commands.h"

static const struct {
    const char *name;
    int (*run)(char **words);
} commands[] = {
    {"invite", dg_command_invite}, {"login", dg_command_login},   {"run", dg_command_run},
    {"cancel", dg_command_cancel}, {"slaves", dg_command_slaves}, {"latency", dg_command_latency},
    {"jobs", dg_command_jobs},     {"status", dg_command_status},
};

static const char *const planned[] = {"submit", "wait", "retry",  "logs", "fetch", "usage",
                                      "tune",   "why",  "doctor", "xml",  "place", NULL};

static const struct dg_usage usage = {
    "deskgrid",
    "COMMAND [ARG]...",
    "Runs programs on a pool of desktops.\n"
    "\n"
    "Commands, each with its own --help:\n"
    "  invite slave              print a one-use token for 'deskgrid-slave --join'\n"
    "  invite user NAME          print a one-use token for 'deskgrid login'\n"
    "  login TOKEN               join a pool as a user\n"
    "  run [-n N] PROGRAM ...    run a program and wait for it\n"
    "  cancel JOB                stop a job\n"
    "  slaves                    list the slaves\n"
    "  latency                   show the round trips between them\n"
    "  jobs                      list running and recent jobs\n"
    "  status JOB                show where a job's ranks run, and their connections\n"
    "\n"
    "Its key is kept in $DESKGRID_HOME, else in ~/.config/deskgrid. On the master's machine, set\n"
    "DESKGRID_HOME to DIR/admin.",
    .operands = 1,
    .takes_rest = true,
};

int main(int argc, char **argv)
{
    char **words = argv + (argc > 0);

    dg_process_prepare();

    const int status = dg_options_parse(&usage, words);
    if (status != DG_OPTIONS_GO_ON)
        return status;
    for (size_t i = 0; i < DG_LENGTH(commands); i++)
        if (strcmp(words[0], commands[i].name) == 0)
            return commands[i].run(words + 1);
    if (strcmp(words[0], "help") == 0)
        return dg_options_parse(&usage, (char *[]){"--help", NULL});
    if (dg_text_find(planned, words[0]) >= 0)
        return dg_usage_error(&usage, "'%s' is not available in this version", words[0]);
    return dg_usage_error(&usage, "there is no command '%.80s'", words[0]);
}
