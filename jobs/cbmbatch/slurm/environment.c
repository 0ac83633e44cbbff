#include "jobs/cbmbatch/slurm/environment.h"

#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/strings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const set_by_jobs[] = {"SLURM_",
                                          "SLURMD_",
                                          "SRUN_",
                                          "_SLURM_SPANK_",
                                          "PMI_",
                                          "PMIX_",
                                          "SBATCH_MEM_BIND",
                                          "TMPDIR=",
                                          "CUDA_VISIBLE_DEVICES=",
                                          "ROCR_VISIBLE_DEVICES=",
                                          "GPU_DEVICE_ORDINAL=",
                                          "ZE_AFFINITY_MASK=",
                                          NULL};
/* They belong to this machine or are secret, and so are never saved. */
static const char *const connection[] = {"SLURM_CONF", "SLURM_JWT=", "SLURM_SACK_", NULL};
static const char *const containers[] = {"SLURM_SINGULARITY_", NULL};
static const char *const never_wanted[] = {
    "SQUEUE_", "SCANCEL_", "SCONTROL_", "SINFO_",
    /* Our plugin's, and what it and --after-ok tell a job. */
    "_SLURM_SPANK_OPTION_cbm_", "CBM_DATASET", "CBM_BACKEND=", "CBM_GPUS=", "CBM_SHM_DIR=",
    "CBM_INIT=", "CBM_LICENSES=", "CBM_NEIGHBOUR_LICENSES=", NULL};
static const char *const worth_saving[] = {"PATH=", "TMPDIR=", "SBATCH_", "SLURM_", "SRUN_", NULL};

static bool is_left_by_job(const char *entry)
{
    return getenv("SLURM_JOB_ID") && text_starts_with_any(entry, set_by_jobs) &&
           !text_starts_with_any(entry, connection) && !text_starts_with_any(entry, containers);
}

const char *environment_of_user(const char *name)
{
    return is_left_by_job(name) ? NULL : getenv(name);
}

void environment_list_unwanted(struct words *prefixes)
{
    for (char **entry = environ; *entry; entry++)
        if (is_left_by_job(*entry) || text_starts_with_any(*entry, never_wanted) ||
            sbatch_knows_variable(*entry))
            words_addf(prefixes, "%.*s=", (int)strcspn(*entry, "="), *entry);
}

json_t *environment_save(void)
{
    json_t *saved = json_object();
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals && text_starts_with_any(*entry, worth_saving) && !is_left_by_job(*entry) &&
            !text_starts_with_any(*entry, connection))
            json_object_setn_new(saved, *entry, (size_t)(equals - *entry), json_string(equals + 1));
    }
    return saved;
}

void environment_restore(json_t *saved, bool leave_job)
{
    struct words names = {0};
    for (char **entry = environ; leave_job && *entry; entry++)
        if (is_left_by_job(*entry))
            words_addf(&names, "%.*s", (int)strcspn(*entry, "="), *entry);
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
    words_free(&names);

    const char *name;
    json_t *value;
    json_object_foreach (saved, name, value)
        if (json_is_string(value))
            setenv(name, json_string_value(value), strcmp(name, "PATH") == 0);
}
