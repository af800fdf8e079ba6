#include "minimpiexec/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "postoffice/names.h"
#include "protocol/rules.h"

#define HOST_FILE_LIMIT DG_MIB
#define WHOLE_ENVIRONMENT "gives ranks your whole environment: start it with 'env -i' for less"
#define NO_TAGS "does not tag lines: each rank has its number in DESKGRID_TASK"

enum {
    SSH_TIMEOUT_LIMIT_S = 3600,
};

struct parsing {
    struct dg_launch_request *request;
    bool has_list, has_file;
    bool ignored;
};

int dg_launch_request_export(struct dg_launch_request *request, const char *setting,
                             struct dg_error *error)
{
    const bool is_added = dg_texts_add(&request->order.spec.environment, &request->arena, setting);

    return is_added ? 0 : dg_error_no_memory(error);
}

static int parse_setting(void *context, const char *setting, struct dg_error *error)
{
    struct dg_launch_request *request = ((struct parsing *)context)->request;

    if (*setting == '\0' || *setting == '=')
        return dg_error_set(error, -EINVAL, "the variable has no name");
    if (strchr(setting, '='))
        return dg_launch_request_export(request, setting, error);

    const char *value = getenv(setting);
    if (value)
        return dg_launch_request_export(
            request, dg_arena_printf(&request->arena, "%s=%s", setting, value), error);
    dg_log("%s is not set, so the ranks will not have it", setting);
    return 0;
}

static int parse_list(void *context, const char *list, struct dg_error *error)
{
    struct parsing *parsing = context;

    parsing->has_list = true;
    return dg_roster_read(&parsing->request->roster, list, strlen(list), &parsing->request->arena,
                          error);
}

static void deal_as_open_mpi(struct dg_roster *roster)
{
    if (roster->dealing == DG_DEAL_IN_TURN)
        roster->dealing = DG_DEAL_BY_SLOT;
}

static int parse_open_mpi_list(void *context, const char *list, struct dg_error *error)
{
    deal_as_open_mpi(&((struct parsing *)context)->request->roster);
    return parse_list(context, list, error);
}

static int parse_file(void *context, const char *path, struct dg_error *error)
{
    struct parsing *parsing = context;
    struct dg_launch_request *request = parsing->request;
    struct dg_buffer text = {0};
    int rc = dg_file_read(path, HOST_FILE_LIMIT, &text, error);

    parsing->has_file = true;
    if (rc == 0)
        rc = dg_roster_read(&request->roster, text.data, text.size, &request->arena, error);
    dg_buffer_free(&text);
    return rc;
}

static int parse_per_node(void *context, const char *value, struct dg_error *error)
{
    struct dg_roster *roster = &((struct parsing *)context)->request->roster;
    uint64_t number;

    if (!dg_parse_whole(value, DG_SLOT_LIMIT, &number) || number == 0)
        return dg_error_set(error, -EINVAL, "give a whole number from 1 to %d", DG_SLOT_LIMIT);
    roster->ranks_per_host = (unsigned)number;
    deal_as_open_mpi(roster);
    return 0;
}

/* Open MPI's "node", "slot" or "ppr:N:node", perhaps with ":OVERSUBSCRIBE" after it. */
static int parse_policy(void *context, const char *value, struct dg_error *error)
{
    static const char *const by_slot[] = {"", "slot", "core", "hwthread", NULL};
    struct dg_launch_request *request = ((struct parsing *)context)->request;
    char *policy = dg_arena_text(&request->arena, value);

    if (!policy)
        return dg_error_no_memory(error);

    char *last = strrchr(policy, ':');
    if (last && strcasecmp(last, ":oversubscribe") == 0) {
        *last = '\0';
        last = strrchr(policy, ':');
    }
    if (last && last > policy + strlen("ppr") && strncmp(policy, "ppr:", strlen("ppr:")) == 0 &&
        strcmp(last, ":node") == 0) {
        *last = '\0';
        return parse_per_node(context, policy + strlen("ppr:"), error);
    }
    if (strcmp(policy, "node") != 0 && dg_text_find(by_slot, policy) < 0)
        return dg_error_set(error, -EINVAL, "choose node, slot or ppr:N:node");
    request->roster.dealing = strcmp(policy, "node") == 0 ? DG_DEAL_BY_NODE : DG_DEAL_BY_SLOT;
    return 0;
}

static int parse_binding(void *context, const char *value, struct dg_error *error)
{
    (void)context, (void)error;
    if (strcmp(value, "none") != 0)
        dg_log("--bind-to %s is ignored: ranks are not bound", value);
    return 0;
}

/* "KEY=VALUE". All but the ssh command are about Open MPI's own insides. */
static int parse_parameter(void *context, const char *parameter, struct dg_error *error)
{
    static const char *const ssh_keys[] = {"plm_rsh_agent=", "plm_ssh_agent=", "orte_rsh_agent="};

    (void)error;
    for (size_t i = 0; i < DG_LENGTH(ssh_keys); i++)
        if (strncmp(parameter, ssh_keys[i], strlen(ssh_keys[i])) == 0) {
            ((struct parsing *)context)->request->ssh = parameter + strlen(ssh_keys[i]);
            return 0;
        }
    dg_log("--mca %s is ignored: it is for Open MPI", parameter);
    return 0;
}

static const struct dg_option *find_option(const struct dg_option *table, const char *word)
{
    for (; table->name; table++)
        if (strcmp(word, table->name) == 0 || (table->alias && strcmp(word, table->alias) == 0))
            return table;
    return NULL;
}

static bool takes_pair(const struct dg_option *option)
{
    return option->value && strcmp(option->value, "NAME VALUE") == 0;
}

/* Makes one word, "NAME=VALUE", of the two that some options take. */
static void join_pairs(const struct dg_option *table, char **words, struct dg_arena *arena)
{
    char **out = words;

    while (*words && **words == '-' && strcmp(*words, "--") != 0) {
        const struct dg_option *option = find_option(table, *words);

        *out++ = *words++;
        if (!option || option->flag || !*words)
            continue;

        char *pair = takes_pair(option) && !strchr(words[0], '=') && words[1]
                         ? dg_arena_printf(arena, "%s=%s", words[0], words[1])
                         : NULL;
        *out++ = pair ? pair : *words;
        words += pair ? 2 : 1;
    }
    while (*words)
        *out++ = *words++;
    *out = NULL;
}

/* As in "a : -n 2 b". A colon alone may well be an argument. */
static bool names_more_programs(char **words)
{
    for (; words[0] && words[1]; words++)
        if (strcmp(words[0], ":") == 0 &&
            (strcmp(words[1], "-n") == 0 || strcmp(words[1], "-np") == 0))
            return true;
    return false;
}

static int read_words(const struct dg_option *table, struct parsing *parsing, char **words)
{
    struct dg_launch_request *request = parsing->request;
    const struct dg_usage usage = {
        "minimpiexec",
        "[OPTION]... PROGRAM [ARG]...",
        "Runs an MPI program in this folder and environment, with no set-up: on this machine, or\n"
        "by ssh on hosts that have minimpiexec, the program and the folder at the same paths.\n"
        "There may be more ranks than cores. In ARG, {task} becomes the rank's number.",
        table,
        .operands = 1,
        .takes_rest = true};

    join_pairs(table, words, &request->arena);

    const int status = dg_options_parse(&usage, words);
    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (parsing->has_list && parsing->has_file)
        return dg_usage_error(&usage, "give either a list of hosts or a host file");
    if (names_more_programs(words))
        return dg_usage_error(&usage, "a job has one program: start a script that chooses by "
                                      "$DESKGRID_TASK");
    dg_order_set_command(&request->order, words);
    return DG_OPTIONS_GO_ON;
}

int dg_launch_request_parse(struct dg_launch_request *request, char **words)
{
    static const char *const launchers[] = {"ssh", NULL};
    struct parsing parsing = {.request = request};
    struct dg_order *order = &request->order;
    unsigned *ranks = &order->spec.mpi.ranks;
    unsigned launcher;
#define PARSED_BY(function) .parse = (function), .context = &parsing
    /* clang-format off */
    const struct dg_option table[] = {
        {"-n", "-np", "N", "(or -np) how many ranks (default: the hosts' slots, or 1)",
         .number = ranks, .limit = DG_RANK_LIMIT},
        {"--hosts", "-hosts", "A,B:SLOTS", "(or -host, -H) where they run", PARSED_BY(parse_list)},
        {"--hostfile", "-hostfile", "FILE",
         "(or -f, -machinefile) the same, in lines of A:2 or A slots=2", PARSED_BY(parse_file)},
        {"-ppn", "--ppn", "N", "(or -N) ranks on each host, whatever its slots",
         .number = &request->roster.ranks_per_host, .limit = DG_SLOT_LIMIT},
        {"--map-by", "-map-by", "POLICY", "node, slot or ppr:N:node", PARSED_BY(parse_policy)},
        {"-x", NULL, "NAME=VALUE", "set a variable for the ranks", PARSED_BY(parse_setting)},
        {"-genv", "--genv", "NAME VALUE", "(or -env) the same", PARSED_BY(parse_setting)},
        {"-wdir", "--wdir", "FOLDER", "where the ranks start", .text = &request->folder},
        {"--ssh", "-ssh", "COMMAND", "what reaches other hosts (default: ssh)",
         .text = &request->ssh},
        {"--ssh-timeout", NULL, "SECONDS", "how long a host may take to start (default 30)",
         .number = &request->ssh_timeout_s, .limit = SSH_TIMEOUT_LIMIT_S},
        {"--listen", NULL, "ADDRESS[:PORT]", "where other hosts reach this one (default: anywhere)",
         .text = &request->listen},
        {"--transport", NULL, "KIND", "between ranks: auto (the default), udp or tcp",
         .choice = &order->spec.transport, .words = dg_transport_names},
        {"--compression", NULL, "KIND", "between ranks: adaptive (the default), none, lz4 or zstd",
         .choice = &order->spec.compression, .words = dg_compression_names},
        {"--verbose", "-v", .help = "(or -v) say where each rank runs", .flag = &order->is_verbose},

        {"--np", "--n", "N", .number = ranks, .limit = DG_RANK_LIMIT},
        {"-c", NULL, "N", .number = ranks, .limit = DG_RANK_LIMIT},
        {"-host", NULL, "A,B:SLOTS", PARSED_BY(parse_list)},
        {"-H", "--host", "A,B:SLOTS", PARSED_BY(parse_open_mpi_list)},
        {"-f", NULL, "FILE", PARSED_BY(parse_file)},
        {"-machinefile", "--machinefile", "FILE", PARSED_BY(parse_file)},
        {"-N", NULL, "N", PARSED_BY(parse_per_node)},
        {"-npernode", "--npernode", "N", PARSED_BY(parse_per_node)},
        {"-env", "--env", "NAME VALUE", PARSED_BY(parse_setting)},
        {"-wd", "--wd", "FOLDER", .text = &request->folder},
        {"-launcher-exec", "--launcher-exec", "COMMAND", .text = &request->ssh},
        {"-launcher", "--launcher", "KIND", .choice = &launcher, .words = launchers},
        {"--mca", "-mca", "NAME VALUE", PARSED_BY(parse_parameter)},
        {"--bind-to", "-bind-to", "WHAT", PARSED_BY(parse_binding)},
        {"-verbose", .flag = &order->is_verbose},

        /* These ask for what it does anyway. */
        {"--oversubscribe", "-oversubscribe", .flag = &parsing.ignored},
        {"--allow-run-as-root", "-allow-run-as-root", .flag = &parsing.ignored},
        {"--use-hwthread-cpus", "-use-hwthread-cpus", .flag = &parsing.ignored},
        {"-genvall", "-envall", .flag = &parsing.ignored},
        {"--quiet", "-q", .flag = &parsing.ignored},

        {"-genvnone", "-envnone", .missing = WHOLE_ENVIRONMENT},
        {"-genvlist", "-envlist", .missing = WHOLE_ENVIRONMENT},
        {"-prepend-rank", "-l", .missing = NO_TAGS},
        {"--tag-output", "-tag-output", .missing = NO_TAGS},
        {"-iface", .missing = "tries every address, or that of --listen"},
        {"-configfile", "--app", .missing = "runs one program in a job"},
        {0},
    };
    /* clang-format on */
#undef PARSED_BY

    return read_words(table, &parsing, words);
}
