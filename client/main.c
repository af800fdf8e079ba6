#include <string.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/options.h"
#include "base/signals.h"
#include "base/spelling.h"
#include "commands/commands.h"

struct command {
    const char *name;
    int (*run)(char **words); /* NULL for a heading in --help */
    const char *operands, *help;
};

static const struct command commands[] = {
    {.name = "Run programs"},
    {"run", dg_command_run, "[-n N] PROGRAM ...", "run a program and wait for it"},
    {"submit", dg_command_submit, "PROGRAM ...", "queue a job or an array, and print its number"},
    {"wait", dg_command_wait, "JOB", "wait until it has ended"},
    {"logs", dg_command_logs, "JOB", "print what its tasks have printed"},
    {"fetch", dg_command_fetch, "JOB", "get the files that they have made"},
    {"cancel", dg_command_cancel, "JOB", "stop it"},
    {"retry", dg_command_retry, "JOB", "run its failed tasks again"},
    {"remove", dg_command_remove, "JOB", "forget it, with its logs and files"},
    {.name = "Look, as a table or with --json or --xml"},
    {"jobs", dg_command_jobs, "", "running and recent jobs"},
    {"status", dg_command_status, "JOB", "how far it is, and why tasks have failed"},
    {"tasks", dg_command_tasks, "JOB", "each of its tasks"},
    {"why", dg_command_why, "JOB", "what it is waiting for"},
    {"tune", dg_command_tune, "JOB [NAME=VALUE]", "where its time goes; or pin a tunable"},
    {"slaves", dg_command_slaves, "", "the pool's machines"},
    {"latency", dg_command_latency, "", "the round trips between them"},
    {"usage", dg_command_usage, "", "CPU hours by user and slave"},
    {.name = "Watch"},
    {"dashboard", dg_command_dashboard, "", "print a link that opens the pool in a browser"},
    {"top", dg_command_top, "", "slaves and jobs, live in the terminal"},
    {"doctor", dg_command_doctor, "", "what is wrong with the pool, and the remedy"},
    {.name = "Join and manage a pool"},
    {"up", dg_command_up, "", "start one here, and print the line that adds a desktop"},
    {"down", dg_command_down, "", "end that one, and keep its state"},
    {"login", dg_command_login, "TOKEN", "join it as a user"},
    {"invite", dg_command_invite, "slave | user NAME", "print a token that lets one in"},
    {"members", dg_command_members, "", "list the keys that are in"},
    {"revoke", dg_command_revoke, "slave | user NAME", "shut one out"},
    {"backup", dg_command_backup, "FILE", "copy the master's state, also while it runs"},
    {"restore", dg_command_restore, "FILE", "put such a copy into a new folder"},
    {.name = "Tools"},
    {"xml", dg_command_xml, "[FILE]", "send a request in XML, and print the reply"},
    {"place", dg_command_place, "OPTION...", "map a plan to a latency table, with no master"},
};

/* What other systems call them. */
static const char *const synonyms[][2] = {
    {"kill", "cancel"},       {"stop", "cancel"},     {"rm", "remove"},
    {"delete", "remove"},     {"list", "jobs"},       {"ls", "jobs"},
    {"ps", "jobs"},           {"queue", "jobs"},      {"get", "fetch"},
    {"hosts", "slaves"},      {"nodes", "slaves"},    {"workers", "slaves"},
    {"check", "doctor"},      {"diagnose", "doctor"}, {"health", "doctor"},
    {"watch", "top"},         {"monitor", "top"},     {"exec", "run"},
    {"output", "logs"},       {"ping", "latency"},    {"join", "deskgrid-slave --join"},
    {"token", "invite"},      {"web", "dashboard"},   {"metrics", "dashboard"},
    {"version", "--version"}, {"start", "up"},        {"init", "up"},
    {"shutdown", "down"},
};

static void describe(struct dg_buffer *about)
{
    dg_buffer_printf(about, "Runs programs on a pool of desktops. Each command has a --help.\n");
    for (const struct command *command = commands; command < commands + DG_LENGTH(commands);
         command++) {
        if (command->run)
            dg_buffer_printf(about, "  %s %-*s%s\n", command->name, 25 - (int)strlen(command->name),
                             command->operands, command->help);
        else
            dg_buffer_printf(about, "\n%s:\n", command->name);
    }
    dg_buffer_printf(about, "\nIts key is kept in $DESKGRID_HOME, else in ~/.config/deskgrid. On "
                            "the master's machine, set\nDESKGRID_HOME to DIR/admin.");
}

static int run_command(const struct dg_usage *usage, const char *name, char **words)
{
    struct dg_guess guess = {.typed = name};

    for (size_t i = 0; i < DG_LENGTH(commands); i++) {
        if (commands[i].run && strcmp(name, commands[i].name) == 0)
            return commands[i].run(words);
        dg_guess_offer(&guess, commands[i].run ? commands[i].name : NULL);
    }
    for (size_t i = 0; i < DG_LENGTH(synonyms); i++)
        if (strcmp(name, synonyms[i][0]) == 0)
            guess.best = synonyms[i][1];
    return dg_usage_error(usage, "there is no command '%.80s'%s", name,
                          dg_guess_hint(&guess, "'", "'").text);
}

static int obey(const struct dg_usage *usage, char **words)
{
    char *help[] = {"--help", NULL};
    const int status = dg_options_parse(usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (strcmp(words[0], "help") != 0)
        return run_command(usage, words[0], words + 1);
    return words[1] ? run_command(usage, words[1], help) : dg_options_parse(usage, help);
}

int main(int argc, char **argv)
{
    struct dg_buffer about = {0};

    dg_process_prepare();
    describe(&about);

    const struct dg_usage usage = {"deskgrid", "COMMAND [ARG]...", about.failed ? "" : about.data,
                                   .operands = 1, .takes_rest = true};
    const int status = obey(&usage, argv + (argc > 0));
    dg_buffer_free(&about);
    return status;
}
