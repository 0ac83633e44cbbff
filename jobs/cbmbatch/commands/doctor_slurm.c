/* cbmbatch doctor: Slurm, the plugins, and the view from a compute node. */
#include "jobs/cbmbatch/commands/doctor.h"

#include "common/clock.h"
#include "common/interruption.h"
#include "common/text.h"
#include "jobs/cbmbatch/slurm/cluster.h"
#include "jobs/cbmbatch/slurm/log.h"
#include "jobs/cbmbatch/slurm/queue.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NODE_LOG "report"

enum {
    SUBMIT_SECONDS = 30,
    LARGEST_REPORT = 1 << 20
};

static void check_plugins(struct doctor *doctor, const struct slurm_cluster *cluster)
{
    struct error error;
    bool has_options = slurm_has_job_options();
    if (has_options != cluster->has_submit_plugin) {
        error_set(&error, ERROR_CONFIGURATION, "%s",
                  has_options
                      ? "sbatch has the --cbm options, but the controller does not act on them"
                      : "the controller has the plugin, but sbatch lacks the --cbm options");
        doctor_find(doctor, has_options ? FINDING_PROBLEM : FINDING_NOTE, "plugins", &error,
                    has_options ? "have cbm added to JobSubmitPlugins in slurm.conf"
                                : "have spank_cbm.so added to plugstack.conf on this machine");
    } else if (has_options && !(cluster->has_prolog && cluster->has_epilog)) {
        error_set(&error, ERROR_CONFIGURATION,
                  "they are installed, but Slurm lacks a prolog or an epilog");
        doctor_find(doctor, FINDING_NOTE, "plugins", &error,
                    "have cbm-prolog and cbm-epilog entered as Prolog and Epilog in slurm.conf");
    } else {
        doctor_ok("plugins", "%s",
                  has_options ? "installed" : "not installed; cbmbatch works without them");
    }
}

static void start_sbatch(struct words *command, const struct doctor *doctor)
{
    WORDS_ADD(command, "sbatch", "--parsable", "--job-name=cbm-doctor", "--time=5");
    sbatch_add_options(command, &doctor->sbatch_options, REACH_FIRST_ARRAYS);
}

static int try_submission(const struct doctor *doctor, struct error *error)
{
    struct words command = {0};
    start_sbatch(&command, doctor);
    WORDS_ADD(&command, "--test-only", "--array=0", "--wrap=true");
    int status = sbatch_check_options(&doctor->sbatch_options, error);
    if (status == 0)
        status = slurm_try(&command, error);
    words_free(&command);
    return status;
}

bool doctor_check_slurm(struct doctor *doctor)
{
    struct error error;
    struct slurm_cluster cluster;
    struct slurm_queue queue = {0};
    int status =
        slurm_cluster_read(&cluster, &error) < 0 ? -1 : slurm_queue_read(&queue, geteuid(), &error);
    slurm_queue_free(&queue);
    if (status < 0) {
        doctor_find(doctor, FINDING_PROBLEM, "slurm", &error,
                    doctor->on_node ? "the follow-up job needs Slurm's commands on the nodes; "
                                      "without it, call 'cbmbatch rerun' yourself"
                                    : "put Slurm's commands on your PATH and check 'scontrol "
                                      "ping', or submit with --local");
        return false;
    }
    doctor_ok(
        "slurm", "%s answers; it takes arrays of %s and %s jobs in all, and forgets a job after %s",
        cluster.name, text_count(cluster.largest_array).text, text_count(cluster.most_jobs).text,
        text_duration((double)cluster.memory_seconds).text);
    if (!doctor->on_node)
        check_plugins(doctor, &cluster);
    if (try_submission(doctor, &error) < 0) {
        doctor_find(
            doctor, FINDING_PROBLEM, "sbatch", &error,
            "give what the site demands after --, or as slurm.sbatch_options in the configuration");
        return false;
    }
    doctor_ok("sbatch", "a job array with these options would be accepted");
    return true;
}

static int submit_probe(const struct doctor *doctor, const char *folder, int64_t *job_id,
                        struct error *error)
{
    struct path own, workload, script = path_join(folder, "probe.sh");
    struct words probe = {0}, command = {0};
    if (workload_find_programs(&own, &workload, error) < 0)
        return -1;
    WORDS_ADD(&probe, doctor->manifest ? doctor->manifest->cbmbatch : own.text, "doctor",
              "--on-node");
    if (doctor->directory)
        WORDS_ADD(&probe, "--output", doctor->directory);
    words_add(&probe, "--");
    sbatch_add_options(&probe, &doctor->sbatch_options, REACH_EVERY_JOB);
    int status = probe.failed
                     ? error_no_memory(error)
                     : record_save_script(script.text, (const char *const *)probe.items, error);
    start_sbatch(&command, doctor);
    slurm_add_output_option(&command, folder, NODE_LOG);
    words_add(&command, script.text);
    char *remarks = NULL;
    if (status == 0)
        status = slurm_submit(&command, SUBMIT_SECONDS, job_id, &remarks, error);
    free(remarks);
    words_free(&probe);
    words_free(&command);
    return status;
}

/* Gives the node, and whether the job has succeeded. */
static int await_probe(int64_t job_id, unsigned seconds, char node[LABEL_SIZE], bool *completed,
                       struct error *error)
{
    const atomic_bool *interrupted = interruption_watch();
    char reason[LABEL_SIZE] = "unknown";
    double start = clock_seconds(), waited;
    while ((waited = clock_seconds() - start) < seconds && !*interrupted) {
        usleep((useconds_t)(2e5 + 1e5 * (waited < 100 ? waited : 100)));
        struct slurm_queue queue = {0};
        bool answered = slurm_queue_read(&queue, geteuid(), error) == 0;
        const struct slurm_task *job = slurm_queue_find(&queue, job_id, UNKNOWN);
        bool ended = answered && (!job || job->phase == JOB_ENDED);
        *completed = !job || strcmp(job->state, "COMPLETED") == 0;
        label_set(node, job ? job->node : "a node");
        label_set(reason, job ? job->reason : "unknown");
        slurm_queue_free(&queue);
        if (ended)
            return 0;
    }
    slurm_cancel_job(job_id, error);
    error_set(error, ERROR_TRY_AGAIN,
              "job %lld did not end in time (reason: %s), and was cancelled", (long long)job_id,
              reason);
    return error_remedy(error, "give a longer --timeout, or a less busy partition after --");
}

static int run_probe(const struct doctor *doctor, const char *folder, unsigned seconds,
                     struct error *error)
{
    int64_t job_id = UNKNOWN;
    char node[LABEL_SIZE] = "";
    bool completed = false;
    if (submit_probe(doctor, folder, &job_id, error) < 0 ||
        await_probe(job_id, seconds, node, &completed, error) < 0)
        return -1;
    size_t size;
    char *report = file_read(path_join(folder, NODE_LOG).text, LARGEST_REPORT, &size, error);
    if (!report) {
        error_set(error, ERROR_CANNOT_CREATE, "%s could not write its report into %s", node,
                  folder);
        return error_remedy(error,
                            "name an output folder that the nodes can write under the same path");
    }
    printf("\nFrom %s, in job %lld:\n%s", node, (long long)job_id, report);
    free(report);
    return completed ? 0 : error_set(error, ERROR_UNAVAILABLE, "the check on %s has failed", node);
}

void doctor_check_node(struct doctor *doctor, unsigned seconds)
{
    struct error error;
    struct path made = path_join(doctor->directory ? doctor->directory : ".", ".cbm-doctor.XXXXXX"),
                folder;
    int status;
    if (mkdtemp(made.text) && realpath(made.text, folder.text)) {
        status = run_probe(doctor, folder.text, seconds, &error);
        folder_remove(folder.text);
    } else {
        error_errno(&error, ERROR_CANNOT_CREATE, "%s: cannot create", made.text);
        status = error_remedy(&error, "name an output folder that the nodes see, with --output");
    }
    if (status < 0)
        doctor_find(
            doctor, FINDING_PROBLEM, "nodes", &error,
            "see above; the nodes must see the programs and their libraries under the same paths");
}
