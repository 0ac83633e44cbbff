/* Which limit wins is in Slurm's "Resource Limits" guide: of the partition's QOS, the job's QOS and
 * the association, the first that sets it. The partition's own limits hold as well. */
#include "jobs/cbmbatch/slurm/limits.h"

#include "jobs/cbmbatch/record/values.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    SMALLEST_REAL_MEGABYTES = 256 /* a node whose memory is not configured has 1 */
};

static const struct {
    const char *unit, *tres, *option;
} resources[RESOURCE_COUNT] = {
    [RESOURCE_MINUTES] = {"minutes", NULL, "-- --time="},
    [RESOURCE_CPUS] = {"CPUs", "cpu=", "--cpus "},
    [RESOURCE_MEGABYTES] = {"MB of memory", "mem=", "-- --mem="},
    [RESOURCE_NODES] = {"nodes", "node=", NULL},
    [RESOURCE_BILLING] = {"billing units", "billing=", NULL},
    [RESOURCE_GPUS] = {"GPUs", "gres/gpu=", "--gpus "},
    [RESOURCE_CPU_MINUTES] = {"CPU minutes", "cpu=", NULL},
    [RESOURCE_JOBS] = {"jobs in the queue", NULL, NULL},
    [RESOURCE_RUNNING_JOBS] = {"running jobs", NULL, NULL},
};

enum bound {
    AT_MOST,
    AT_LEAST,
    SHARED, /* by a group; that of each account above the user's holds too */
    BUDGET  /* likewise, but for all jobs there have been */
};

/* The columns that sacctmgr is asked for. Each limits the resources from `first` to `last`. */
static const struct {
    const char *name;
    enum resource first, last;
    enum bound bound;
} columns[] = {
    {"MaxWall", RESOURCE_MINUTES, RESOURCE_MINUTES, AT_MOST},
    {"MaxTRESPerJob", RESOURCE_CPUS, RESOURCE_GPUS, AT_MOST},
    {"MaxTRESPerNode", RESOURCE_CPUS, RESOURCE_GPUS, AT_MOST},
    {"MaxTRESMinsPerJob", RESOURCE_CPU_MINUTES, RESOURCE_CPU_MINUTES, AT_MOST},
    {"MaxJobs", RESOURCE_RUNNING_JOBS, RESOURCE_RUNNING_JOBS, AT_MOST},
    {"MaxSubmitJobs", RESOURCE_JOBS, RESOURCE_JOBS, AT_MOST},
    {"GrpTRES", RESOURCE_CPUS, RESOURCE_GPUS, SHARED},
    {"GrpTRESRunMins", RESOURCE_CPU_MINUTES, RESOURCE_CPU_MINUTES, SHARED},
    {"GrpJobs", RESOURCE_RUNNING_JOBS, RESOURCE_RUNNING_JOBS, SHARED},
    {"GrpSubmitJobs", RESOURCE_JOBS, RESOURCE_JOBS, SHARED},
    {"GrpWall", RESOURCE_MINUTES, RESOURCE_MINUTES, BUDGET},
    {"GrpTRESMins", RESOURCE_CPU_MINUTES, RESOURCE_CPU_MINUTES, BUDGET},
    /* Only a QOS has these. */
    {"MaxTRESPerUser", RESOURCE_CPUS, RESOURCE_GPUS, AT_MOST},
    {"MaxTRESPerAccount", RESOURCE_CPUS, RESOURCE_GPUS, AT_MOST},
    {"MaxSubmitJobsPerAccount", RESOURCE_JOBS, RESOURCE_JOBS, AT_MOST},
    {"MaxJobsPerAccount", RESOURCE_RUNNING_JOBS, RESOURCE_RUNNING_JOBS, AT_MOST},
    {"MinTRESPerJob", RESOURCE_CPUS, RESOURCE_GPUS, AT_LEAST},
};
enum {
    MOST_ACCOUNT_LEVELS = 8,
    ASSOCIATION_COLUMNS = 12,
    QOS_COLUMNS = sizeof columns / sizeof *columns
};

void slurm_site_free(struct slurm_site *site)
{
    json_decref(site->answers);
}

/* Asks once, and frees the command. The answer is "" if there is none, and lasts with the site. */
static const char *ask(struct slurm_site *site, struct words *command)
{
    char *key = words_for_shell(command);
    site->answers = site->answers ? site->answers : json_object();
    if (key && !json_object_get(site->answers, key)) {
        bool is_accounting = strcmp(command->items[0], "sacctmgr") == 0;
        struct error ignored;
        char *text =
            is_accounting && site->accounting_is_down ? NULL : slurm_ask(command, &ignored);
        json_t *answer = json_string(text);
        free(text);
        site->accounting_is_down |= is_accounting && !answer;
        if (is_accounting && answer)
            json_object_set(site->accounting, key, answer);
        json_object_set_new(site->answers, key,
                            answer ? answer : json_incref(json_object_get(site->accounting, key)));
    }
    const char *answer = text_at(site->answers, key);
    free(key);
    words_free(command);
    return answer ? answer : "";
}

/* "" after the last. */
static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line != '\0');
}

/* Of a line with that separator between its fields. */
static struct slurm_value field(const char *line, char separator, size_t index)
{
    const char ends[] = {separator, '\n', '\0'};
    for (; index > 0; index--) {
        line += strcspn(line, ends);
        line += *line == separator;
    }
    struct slurm_value value;
    snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(line, ends), line);
    return value;
}

static bool field_is(const char *line, size_t index, const char *text)
{
    return strcasecmp(field(line, '|', index).text, text) == 0;
}

static uint64_t number_in(const char *text)
{
    return isdigit((unsigned char)*text) ? strtoull(text, NULL, 10) : NO_LIMIT;
}

static uint64_t minutes_in(const char *text)
{
    return isdigit((unsigned char)*text) ? sbatch_parse_minutes(text) : NO_LIMIT;
}

uint64_t limits_parse_tres(const char *text, enum resource resource)
{
    const char *key = resources[resource].tres;
    struct slurm_value item;
    for (size_t i = 0; *(item = field(text, ',', i)).text; i++)
        if (strncmp(item.text, key, strlen(key)) == 0)
            return resource == RESOURCE_MEGABYTES ? sbatch_parse_megabytes(item.text + strlen(key))
                                                  : number_in(item.text + strlen(key));
    return NO_LIMIT;
}

static void set_limit(struct limit *limit, uint64_t amount, const char *what, const char *owner,
                      const char *name)
{
    limit->amount = amount;
    snprintf(limit->source, sizeof limit->source, "%.30s of %.30s %.60s", what, owner, name);
}

static void lower(struct limit *limit, uint64_t amount, const char *what, const char *owner,
                  const char *name)
{
    if (amount < limit->amount)
        set_limit(limit, amount, what, owner, name);
}

/* A row of sacctmgr: the columns of `columns`, then others. */
struct row {
    const char *line; /* "" if there is none */
    size_t count;
    const char *owner, *name;
};

static void take_rows(struct limits *limits, const struct row *rows, size_t row_count,
                      bool with_budgets)
{
    for (size_t i = 0; i < QOS_COLUMNS; i++) {
        if (columns[i].bound == BUDGET && !with_budgets)
            continue;
        for (enum resource kind = columns[i].first; kind <= columns[i].last; kind++) {
            for (const struct row *row = rows; row < rows + row_count; row++) {
                struct slurm_value value = field(i < row->count ? row->line : "", '|', i);
                uint64_t amount = kind == RESOURCE_MINUTES ? minutes_in(value.text)
                                  : !resources[kind].tres  ? number_in(value.text)
                                                           : limits_parse_tres(value.text, kind);
                if (amount == NO_LIMIT)
                    continue;
                if (columns[i].bound != AT_LEAST)
                    lower(&limits->most[kind], amount, columns[i].name, row->owner, row->name);
                else if (amount > limits->least[kind].amount)
                    set_limit(&limits->least[kind], amount, columns[i].name, row->owner, row->name);
                if (columns[i].bound < SHARED || row->count == QOS_COLUMNS)
                    break;
            }
        }
    }
}

/* Frees `what`. */
static const char *ask_accounting(struct slurm_site *site, struct words *what, size_t count,
                                  const char *more_columns)
{
    struct words command = {.failed = what->failed}, names = {0};
    for (size_t i = 0; i < count; i++)
        words_add(&names, columns[i].name);
    words_add(&names, more_columns);
    WORDS_ADD(&command, "sacctmgr", "--noheader", "--parsable2", "show");
    words_add_all(&command, (const char *const *)what->items);
    words_add_joined(&command, "format=", &names, ',');
    words_free(&names);
    words_free(what);
    return ask(site, &command);
}

static struct row find_qos(struct slurm_site *site, const char *name)
{
    struct words what = {0};
    if (!*name || strcmp(name, "N/A") == 0)
        return (struct row){"", 0, "QOS", name};
    words_add(&what, "qos");
    words_addf(&what, "names=%s", name);
    return (struct row){ask_accounting(site, &what, QOS_COLUMNS, "Flags"), QOS_COLUMNS, "QOS",
                        name};
}

enum {
    ACCOUNT = ASSOCIATION_COLUMNS,
    PARTITION,
    DEFAULT_ACCOUNT,
    DEFAULT_QOS,
    ALLOWED_QOS
};

/* The one for that partition, else the one for all. */
static const char *find_association(struct slurm_site *site, const char *account,
                                    const char *partition)
{
    const struct passwd *user = getpwuid(geteuid());
    if (!user)
        return "";
    struct words what = {0};
    WORDS_ADD(&what, "user", "withassoc");
    words_addf(&what, "names=%s", user->pw_name);
    words_addf(&what, "cluster=%s", site->cluster.name);
    const char *found = "";
    for (const char *line = ask_accounting(site, &what, ASSOCIATION_COLUMNS,
                                           "Account,Partition,DefaultAccount,DefaultQOS,QOS");
         *line; line = next_line(line))
        if (field_is(line, ACCOUNT, account ? account : field(line, '|', DEFAULT_ACCOUNT).text) &&
            (field_is(line, PARTITION, partition) || (!*found && field_is(line, PARTITION, ""))))
            found = line;
    return found;
}

/* The account's own row has the limits that its users share, and last its parent. */
static const char *find_account(struct slurm_site *site, const char *account)
{
    struct words what = {0};
    WORDS_ADD(&what, "association", "user=");
    words_addf(&what, "account=%s", account);
    words_addf(&what, "cluster=%s", site->cluster.name);
    const char *line = ask_accounting(site, &what, ASSOCIATION_COLUMNS, "User,ParentName");
    while (*line && !field_is(line, ASSOCIATION_COLUMNS, ""))
        line = next_line(line);
    return line;
}

/* Returns whether the job's QOS lets it exceed the partition's time limit. */
static bool take_accounting(struct limits *limits, struct slurm_site *site, struct job_place place,
                            const char *partition, const char *partition_qos)
{
    const char *association = find_association(site, place.account, partition);
    struct slurm_value account = field(association, '|', ACCOUNT);
    struct slurm_value usual = field(association, '|', DEFAULT_QOS);
    if (!*usual.text)
        usual = field(association, '|', ALLOWED_QOS);
    struct row own = find_qos(site, place.qos                 ? place.qos
                                    : strchr(usual.text, ',') ? "normal"
                                                              : usual.text);
    struct row inherited = find_qos(site, partition_qos);
    struct slurm_value flags = field(own.line, '|', QOS_COLUMNS);
    bool own_wins = strstr(flags.text, "OverPartQOS");
    struct row rows[3 + MOST_ACCOUNT_LEVELS] = {
        own_wins ? own : inherited,
        own_wins ? inherited : own,
        {association, ASSOCIATION_COLUMNS, "your association with", account.text},
    };
    struct slurm_value accounts[MOST_ACCOUNT_LEVELS + 1] = {account};
    size_t levels = 0;
    for (; levels < MOST_ACCOUNT_LEVELS && *accounts[levels].text; levels++) {
        const char *line = find_account(site, accounts[levels].text);
        rows[3 + levels] =
            (struct row){line, ASSOCIATION_COLUMNS, "account", accounts[levels].text};
        accounts[levels + 1] = field(line, '|', ASSOCIATION_COLUMNS + 1);
    }
    take_rows(limits, rows, 3 + levels, site->cluster.enforces_budgets);
    return strstr(flags.text, "PartitionTimeLimit");
}

static void take_nodes(struct limits *limits, struct slurm_site *site, const char *partition,
                       bool needs_gpus)
{
    enum {
        CPUS,
        MEMORY,
        STATE,
        NODE,
        GRES
    };
    struct words command = {0};
    WORDS_ADD(&command, "sinfo", "--noheader", "--Node", "--format=%c %m %t %N %G");
    words_addf(&command, "--partition=%s", partition);
    uint64_t cpus = 0, megabytes = 0;
    for (const char *line = ask(site, &command); *line; line = next_line(line)) {
        if (needs_gpus && !strstr(field(line, ' ', GRES).text, "gpu"))
            continue;
        cpus = MAX(cpus, number_in(field(line, ' ', CPUS).text));
        megabytes = MAX(megabytes, number_in(field(line, ' ', MEMORY).text));
        /* A star marks a node that does not answer. */
        struct slurm_value state = field(line, ' ', STATE);
        state.text[strcspn(state.text, "~#%+-")] = '\0';
        if (*state.text && strstr("idle mix alloc comp plnd", state.text))
            words_add(&limits->nodes, field(line, ' ', NODE).text);
    }
    if (cpus > 0)
        lower(&limits->most[RESOURCE_CPUS], cpus, "the largest node", "partition", partition);
    if (megabytes >= SMALLEST_REAL_MEGABYTES) {
        lower(&limits->most[RESOURCE_MEGABYTES], megabytes, "the largest node", "partition",
              partition);
        limits->node_megabytes = megabytes;
    }
}

static void take_partition(struct limits *limits, struct slurm_site *site, struct job_place place,
                           const char *line)
{
    const struct slurm_value partition = slurm_value_of(line, "PartitionName=");
    const char *name = partition.text;
    struct limit *most = limits->most;
    limits->partition_is_up = strcmp(slurm_value_of(line, " State=").text, "UP") == 0;
    take_nodes(limits, site, name, place.needs_gpus);
    if (!(site->cluster.enforces_limits &&
          take_accounting(limits, site, place, name, slurm_value_of(line, " QoS=").text)))
        lower(&most[RESOURCE_MINUTES], minutes_in(slurm_value_of(line, " MaxTime=").text),
              "MaxTime", "partition", name);
    lower(&most[RESOURCE_CPUS], number_in(slurm_value_of(line, " MaxCPUsPerNode=").text),
          "MaxCPUsPerNode", "partition", name);

    uint64_t per_node = number_in(slurm_value_of(line, " MaxMemPerNode=").text);
    uint64_t per_cpu = number_in(slurm_value_of(line, " MaxMemPerCPU=").text);
    if (per_node == NO_LIMIT && per_cpu == NO_LIMIT) {
        per_node = site->cluster.megabytes_per_node;
        per_cpu = site->cluster.megabytes_per_cpu;
    }
    lower(&most[RESOURCE_MEGABYTES], per_node, "MaxMemPerNode", "partition", name);
    /* Slurm gives a job as many CPUs as its memory takes. */
    if (per_cpu != NO_LIMIT && most[RESOURCE_CPUS].amount != NO_LIMIT)
        lower(&most[RESOURCE_MEGABYTES], per_cpu * most[RESOURCE_CPUS].amount, "MaxMemPerCPU",
              "partition", name);
}

static bool is_listed(const char *name, const char *names)
{
    struct slurm_value item;
    for (size_t i = 0; *(item = field(names, ',', i)).text; i++)
        if (strcmp(item.text, name) == 0)
            return true;
    return false;
}

void limits_read(struct limits *limits, struct slurm_site *site, struct job_place place)
{
    *limits = (struct limits){0};
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        limits->most[i].amount = NO_LIMIT;
    struct words command = {0};
    WORDS_ADD(&command, "scontrol", "--oneliner", "--all", "show", "partition");
    char *text = strdup(ask(site, &command)), *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (place.partitions
                ? is_listed(slurm_value_of(line, "PartitionName=").text, place.partitions)
                : strstr(line, " Default=YES") != NULL)
            take_partition(limits, site, place, line);
    free(text);
}

int limits_check(const struct limits *limits, const uint64_t amounts[RESOURCE_COUNT],
                 struct error *error)
{
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        /* Until a job starts, Slurm may count fewer CPUs and less memory than it will get. */
        bool too_few = i == RESOURCE_GPUS && amounts[i] < limits->least[i].amount;
        const struct limit *limit = too_few ? &limits->least[i] : &limits->most[i];
        if (!too_few && amounts[i] <= limit->amount)
            continue;
        error_set(error, ERROR_UNAVAILABLE, "it asks for %llu %s, but the %s is %llu (%s)",
                  (unsigned long long)amounts[i], resources[i].unit, too_few ? "minimum" : "limit",
                  (unsigned long long)limit->amount, limit->source);
        if (!resources[i].option || limit->amount == 0)
            return error_remedy(error, "ask for less, or for another partition, QOS or account");
        return error_remedy(error, "give %s%llu, or ask for another partition, QOS or account",
                            resources[i].option, (unsigned long long)limit->amount);
    }
    return 0;
}

static void describe(struct limits_text *all, const char *bound, const struct limit *limit,
                     enum resource resource)
{
    size_t used = strlen(all->text);
    if (limit->source[0])
        snprintf(all->text + used, sizeof all->text - used, "%s%s %llu %s (%s)", used ? ", " : "",
                 bound, (unsigned long long)limit->amount, resources[resource].unit, limit->source);
}

struct limits_text limits_describe(const struct limits *limits)
{
    struct limits_text all = {""};
    for (enum resource i = 0; i < RESOURCE_COUNT; i++) {
        describe(&all, "at least", &limits->least[i], i);
        describe(&all, "at most", &limits->most[i], i);
    }
    return all.text[0] ? all : (struct limits_text){"none that could be read"};
}
