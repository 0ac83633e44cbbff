/* The short texts of a cluster: what Slurm's commands answer, the prolog's job notes, and lists of
 * inputs. */
#include "common/cluster/job_note.h"
#include "common/program.h"
#include "jobs/cbmbatch/commands/licenses.h"
#include "jobs/cbmbatch/process.h"
#include "jobs/cbmbatch/slurm/job.h"
#include "jobs/cbmbatch/slurm/queue.h"
#include "jobs/cbmbatch/slurm/slurm.h"
#include "jobs/cbmbatch/workload/inputs.h"
#include "tests/fuzz/harness.h"

#include <stdlib.h>
#include <string.h>

static struct sample answer;

/* The linker puts these in the place of the real ones: every command answers with the sample, and
 * the differences from the inventory do not fill the log. */
__typeof__(process_run_without) give_answer __asm__("__wrap_process_run_without");
__typeof__(program_say) say_nothing __asm__("__wrap_program_say");

int give_answer(const char *const *prefixes, const struct words *command, unsigned seconds,
                struct process_output *output, struct error *error)
{
    (void)prefixes;
    (void)command;
    (void)seconds;
    (void)error;
    *output = (struct process_output){.out = sample_text(answer), .err = sample_text(answer)};
    return 0;
}

void say_nothing(const char *format, ...)
{
    (void)format;
}

static void read_queue(void)
{
    struct error error;
    struct slurm_queue queue = {0};
    if (succeeded(slurm_queue_read(&queue, 0, &error), &error))
        for (size_t i = 0; i < queue.count; i++)
            demand(slurm_queue_find(&queue, queue.tasks[i].job_id, queue.tasks[i].task_id),
                   "a listed task is found");
    slurm_queue_free(&queue);
}

static void read_cluster(void)
{
    struct error error;
    struct slurm_site site = {0};
    if (succeeded(slurm_cluster_read(&site.cluster, &error), &error))
        demand(slurm_room(&site.cluster, 1000) <= 1000, "the room is at most what was wanted");
    site.cluster.enforces_limits = true;
    struct job job = {0};
    job_read_limits(&job, &site, false);
    job_add_resources(&job, (struct needs){4, 1, 10, 1024, 1, 1});
    succeeded(job_check_waiting(&site, 7, &error), &error);
    int64_t job_id;
    char *remarks = NULL;
    succeeded(job_submit(&job, &site, &job_id, &remarks, &error), &error);
    job_free(&job);
    slurm_site_free(&site);
    free(remarks);
}

/* The inventory has the board "a", and "node1" with two GPUs. */
static void read_licenses(void)
{
    static struct inventory inventory;
    struct error error;
    if (inventory.node_count == 0)
        demand(inventory_load(&inventory, "hardware.cfg", &error) == 0, "the inventory loads");
    struct device items[] = {{.board = inventory.boards},
                             {.license = inventory_gpu_name("node1", 0)},
                             {.license = inventory_gpu_name("node1", 1)}};
    succeeded(licenses_find_holders(&(struct devices){&inventory, items, 3, &(size_t){1}}, &error),
              &error);
    succeeded(licenses_check_slurm(&inventory, &error), &error);
}

static void read_job_note(void)
{
    static const struct site site = {.state_folder = "."};
    sample_save(answer, "jobs/7");
    struct error error;
    struct job_note note, again = {0};
    if (succeeded(job_note_read(&site, 7, &note, &error), &error))
        demand(job_note_write(&site, &note, &error) == 0 &&
                   job_note_read(&site, 7, &again, &error) == 1 && again.uid == note.uid &&
                   !again.refusal == !note.refusal,
               "a note can be written and read again");
    job_note_free(&again);
    job_note_free(&note);
}

/* No path may lead out of the scratch folder, whose only subfolder of interest is "run". */
static bool stays_here(struct sample list)
{
    for (size_t i = 0; i < list.size; i++)
        if (list.bytes[i] == '~' || (list.bytes[i] == '/' && (i == 0 || list.bytes[i - 1] != 'n')))
            return false;
    return true;
}

static void read_list(void)
{
    if (!stays_here(answer))
        return;
    sample_save(answer, "list");
    struct error error;
    struct inputs inputs = {0};
    if (succeeded(inputs_add(&inputs, "@list", &error), &error))
        demand(inputs.files.count > 0 && *inputs.files.paths[0] == '/',
               "a list gives files, by absolute paths");
    inputs_free(&inputs);
}

void fuzz(struct sample sample)
{
    static void (*const readers[])(void) = {read_queue, read_cluster, read_licenses, read_job_note,
                                            read_list};
    answer = sample;
    readers[sample.choice % (sizeof readers / sizeof *readers)]();
}
