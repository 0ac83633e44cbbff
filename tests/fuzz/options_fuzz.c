/* The options of jobs and of sbatch. */
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "spank-plugin/resources.h"
#include "tests/fuzz/harness.h"

#include <stdlib.h>
#include <string.h>

/* Each line is a word, in a block of its own, so that a read past its end shows. */
static struct words lines_of(struct sample sample)
{
    struct words words = {0};
    char *text = sample_text(sample), *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        words_add(&words, line);
    free(text);
    return words;
}

static const char *unless_empty(const struct words *words, size_t index)
{
    return index < words->count && *words->items[index] ? words->items[index] : NULL;
}

static const struct inventory *fixed_inventory(void)
{
    static struct inventory inventory;
    struct error error;
    if (inventory.node_count == 0)
        demand(inventory_load(&inventory, "hardware.cfg", &error) == 0, "the inventory loads");
    return &inventory;
}

static void add_resources(struct plan *plan, const struct words *lines, size_t first)
{
    job_desc_msg_t job = {.min_nodes = NO_VAL, .max_nodes = NO_VAL};
    char **texts[] = {&job.licenses, &job.tres_per_node, &job.tres_per_job, &job.tres_per_task};
    const size_t count = sizeof texts / sizeof *texts;
    for (size_t i = 0; i < count; i++)
        *texts[i] = slurm_xstrdup(unless_empty(lines, first + i));
    struct error error;
    const char *own = NULL;
    board_set_add_licenses(&plan->boards, fixed_inventory(), job.licenses);
    if (succeeded(resources_add_gpus(&job, plan, &error), &error))
        succeeded(resources_add_licenses(&job, plan, fixed_inventory(), &own, &error), &error);
    for (size_t i = 0; i < count; i++)
        slurm_xfree((void **)texts[i]);
}

/* The lines are the --cbm options, then the job's licences and GPUs. */
static void read_job_options(struct sample sample)
{
    struct words lines = lines_of(sample);
    struct request request = {0};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        request.fields[i] = unless_empty(&lines, i);
    struct error error;
    struct plan plan;
    if (succeeded(plan_make(&plan, &request, fixed_inventory(), &error), &error)) {
        add_resources(&plan, &lines, OPTION_COUNT);
        char *variables[VARIABLE_COUNT];
        succeeded(plan_variables(&plan, fixed_inventory(), variables, &error), &error);
        for (size_t i = 0; i < VARIABLE_COUNT; i++)
            free(variables[i]);
    }
    words_free(&lines);
}

static void read_sbatch_options(struct sample sample)
{
    struct words options = lines_of(sample), command = {0};
    struct error error;
    if (succeeded(sbatch_read_words(&command, &options, &error), &error)) {
        struct words again = {0};
        demand(sbatch_read_words(&again, &command, &error) == 0 && again.count == command.count,
               "a list reads as itself");
        words_free(&again);
        free(words_for_shell(&command));
        const char *time = sbatch_value(&command, "time");
        const char *memory = sbatch_value(&command, "mem");
        sbatch_parse_minutes(time ? time : "");
        sbatch_parse_megabytes(memory ? memory : "");
    }
    words_free(&command);
    words_free(&options);
}

void fuzz(struct sample sample)
{
    (sample.choice % 2 ? read_sbatch_options : read_job_options)(sample);
}
