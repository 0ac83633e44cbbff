#include "jobs/cbmbatch/slurm/sbatch_options.h"

#include "jobs/cbmbatch/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *variable;
    char letter;
    const char *instead;
} refused_options[] = {
    {"array", NULL, 'a', "cbmbatch sets the array; choose inputs with --only PATTERN"},
    {"wait", "SBATCH_WAIT", 'W', "give --wait to cbmbatch itself, before the two dashes"},
    {"test-only", NULL, 0, "give --dry-run to cbmbatch itself, before the two dashes"},
    {"wrap", NULL, 0, "cbmbatch supplies the script"},
    {"quiet", NULL, 'Q', "it would hide the job's id"},
    {"clusters", "SBATCH_CLUSTERS", 'M', "leave it out, and run cbmbatch on that cluster"},
    {"cluster", "SLURM_CLUSTERS", 0, "leave it out, and run cbmbatch on that cluster"},
};

static const struct known_option {
    const char *name, *variable;
    char letter;
    enum option_reach reach;
} known_options[] = {
    {"begin", NULL, 'b', REACH_FIRST_ARRAYS},
    {"dependency", NULL, 'd', REACH_FIRST_ARRAYS},
    {"hold", NULL, 'H', REACH_FIRST_ARRAYS},
    {"cbm-backend", NULL, 0, REACH_WORK},
    {"cbm-dataset", NULL, 0, REACH_WORK},
    {"cbm-force-init", NULL, 0, REACH_WORK},
    {"cbm-gpus", NULL, 0, REACH_WORK},
    {"cbm-hardware", NULL, 0, REACH_WORK},
    {"cbm-skip-init", NULL, 0, REACH_WORK},
    {"cpus-per-gpu", NULL, 0, REACH_WORK},
    {"cpus-per-task", NULL, 'c', REACH_WORK},
    {"deadline", NULL, 0, REACH_WORK},
    {"error", NULL, 'e', REACH_WORK},
    {"exclusive", NULL, 0, REACH_WORK},
    {"gpu-bind", NULL, 0, REACH_WORK},
    {"gpus", NULL, 'G', REACH_WORK},
    {"gpus-per-node", NULL, 0, REACH_WORK},
    {"gpus-per-task", NULL, 0, REACH_WORK},
    {"gres", NULL, 0, REACH_WORK},
    {"gres-flags", NULL, 0, REACH_WORK},
    {"licenses", NULL, 'L', REACH_WORK},
    {"mail-type", NULL, 0, REACH_WORK},
    {"mem", "SBATCH_MEM_PER_NODE", 0, REACH_WORK},
    {"mem-per-cpu", "SBATCH_MEM_PER_CPU", 0, REACH_WORK},
    {"mem-per-gpu", "SBATCH_MEM_PER_GPU", 0, REACH_WORK},
    {"mincpus", NULL, 0, REACH_WORK},
    {"nodelist", NULL, 'w', REACH_WORK},
    {"signal", NULL, 0, REACH_WORK},
    {"time", "SBATCH_TIMELIMIT", 't', REACH_WORK},
    {"time-min", NULL, 0, REACH_WORK},
    {"tmp", NULL, 0, REACH_WORK},
    {"exclude", NULL, 'x', REACH_EVERY_JOB},
    {"partition", "SBATCH_PARTITION", 'p', REACH_EVERY_JOB},
};

static bool is_option(const char *word, const char *name, char letter)
{
    if (word[0] != '-' || word[1] != '-')
        return word[0] == '-' && letter && word[1] == letter;
    size_t length = strcspn(word + 2, "=");
    /* sbatch takes abbreviations. */
    return length >= 2 && strncmp(word + 2, name, length) == 0;
}

int sbatch_check_options(const struct words *options, struct error *error)
{
    for (size_t i = 0; i < sizeof refused_options / sizeof *refused_options; i++) {
        const char *variable = refused_options[i].variable;
        const char *found = variable && getenv(variable) ? variable : NULL;
        for (size_t k = 0; k < options->count; k++)
            if (is_option(options->items[k], refused_options[i].name, refused_options[i].letter))
                found = options->items[k];
        if (found) {
            error_set(error, ERROR_USAGE, "%s cannot be passed to sbatch", found);
            return error_remedy(error, "%s", refused_options[i].instead);
        }
    }
    /* sbatch would take a word that is no option's value for the script. */
    for (size_t k = 0; k < options->count; k++) {
        const char *word = options->items[k], *before = k ? options->items[k - 1] : "";
        bool is_value = before[0] == '-' && !strchr(before, '=');
        if (strcmp(word, "--") == 0 || (word[0] != '-' && !is_value))
            return error_set(error, ERROR_USAGE, "'%s' follows -- but is no option of sbatch",
                             word);
        if (!text_is_utf8(word))
            return error_set(error, ERROR_USAGE, "'%s' is not valid UTF-8", word);
    }
    return 0;
}

/* Of names with the same start, the table has the shorter first. */
static const struct known_option *find_option(const char *word)
{
    for (size_t i = 0; i < sizeof known_options / sizeof *known_options; i++)
        if (is_option(word, known_options[i].name, known_options[i].letter))
            return &known_options[i];
    return NULL;
}

const char *sbatch_option_value(const struct words *options, const char *name)
{
    const char *value = NULL;
    for (size_t i = 0; i < sizeof known_options / sizeof *known_options; i++)
        if (known_options[i].variable && strcmp(known_options[i].name, name) == 0)
            value = getenv(known_options[i].variable);
    for (size_t i = 0; i < options->count; i++) {
        const char *word = options->items[i];
        const struct known_option *option = find_option(word);
        if (!option || strcmp(option->name, name) != 0)
            continue;
        if (word[1] != '-')
            value = word[2] ? word + 2 : options->items[i + 1];
        else
            value = strchr(word, '=') ? strchr(word, '=') + 1 : options->items[i + 1];
    }
    return value;
}

void sbatch_add_options(struct words *command, const struct words *options, enum option_reach reach)
{
    bool wanted = true; /* a value shares the fate of its option */
    command->failed |= options->failed;
    for (size_t i = 0; i < options->count; i++) {
        const struct known_option *option = find_option(options->items[i]);
        if (options->items[i][0] == '-')
            wanted = !option || option->reach >= reach;
        if (wanted)
            words_add(command, options->items[i]);
    }
}

uint64_t sbatch_parse_minutes(const char *text)
{
    uint64_t days = 0, parts[3] = {0};
    size_t count = 0;
    bool has_days = false;
    for (char *end; count < 3 && isdigit((unsigned char)*text); text = end + (*end != '\0')) {
        uint64_t number = strtoull(text, &end, 10);
        if (*end == '-' && count == 0 && !has_days) {
            days = number;
            has_days = true;
        } else if (*end == ':' || !*end) {
            parts[count++] = number;
        } else {
            return 0;
        }
    }
    if (*text)
        return 0;
    if (has_days || count == 3)
        return (days * 24 + parts[0]) * 60 + parts[1] + (parts[2] + 59) / 60;
    return parts[0] + (parts[1] + 59) / 60;
}

uint64_t sbatch_parse_megabytes(const char *text)
{
    char *unit;
    uint64_t number = isdigit((unsigned char)*text) ? strtoull(text, &unit, 10) : 0;
    switch (number ? toupper((unsigned char)*unit) : '?') {
    case 'K':
        return (number + 1023) / 1024;
    case '\0':
    case 'M':
        return number;
    case 'G':
        return number << 10;
    case 'T':
        return number << 20;
    default:
        return 0;
    }
}
