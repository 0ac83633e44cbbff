/* One try at one archive. Its row in the database has most of the fields of its file. */
#ifndef CBM_DB_ATTEMPT_H
#define CBM_DB_ATTEMPT_H

#include <stddef.h>
#include <stdint.h>

/* An archive has any of these; an attempt is never pending or excluded. */
enum state {
    STATE_PENDING,
    STATE_QUEUED,
    STATE_RUNNING,
    STATE_DONE,
    STATE_FAILED,
    STATE_CANCELLED,
    STATE_EXCLUDED,
    STATE_COUNT
};
extern const char *const state_names[STATE_COUNT];

/* How far an attempt's record has come. An earlier stage never replaces a later one. */
enum stage {
    STAGE_NONE,
    STAGE_QUEUED,
    STAGE_START,
    STAGE_RESULT,
    STAGE_VERDICT, /* Slurm has told why the task was stopped */
    STAGE_COUNT
};

enum {
    UNKNOWN = -1,
    LABEL_SIZE = 65,
    PPB_PER_PERCENT = 10000000
};

/* What is not known is UNKNOWN, "" or NULL. Times are milliseconds since 1970. */
struct attempt {
    int64_t position; /* of the archive in its dataset, from 0 */
    int64_t number;   /* from 1, without gaps */
    int64_t stage;
    enum state state;
    char submission[LABEL_SIZE]; /* empty for a job from plain sbatch */
    char cluster[LABEL_SIZE];
    int64_t job_id, task_id, restart_count; /* unknown without Slurm */
    /* Ids are used again. These tell a job without a submission from others of the same id. */
    int64_t job_submitted_at;
    char job_script[LABEL_SIZE]; /* a checksum of its script's path */
    char node[LABEL_SIZE], backend[LABEL_SIZE], device[LABEL_SIZE];
    int64_t queued_at, started_at, finished_at;
    int64_t input_size, input_changed_ns, input_modified_ns; /* when the task started */
    char input_fingerprint[LABEL_SIZE], input_checksum[LABEL_SIZE];
    int64_t bytes, output_bytes, timeslices, truncated;
    int64_t digis; /* of a done attempt, what its output holds */
    int64_t run, first_timeslice, last_timeslice;
    int64_t lost_ppb; /* the summary's lost_percent in parts per billion, rounded up */
    int64_t output_modified_ns;
    int64_t exit_code; /* of the workload; 128 + N after signal N */
    char output_checksum[LABEL_SIZE];
    char cause[LABEL_SIZE];
    char *message;           /* owned */
    char *timeslice_indices; /* owned; see common/timeslice_set.h */
    char *extras;  /* owned; a JSON list of further outputs: see jobs/cbmbatch/record/outputs.h */
    char *summary; /* owned; the workload's JSON summary, with all counters */
};

/* The columns of its row. */
#define ATTEMPT_COLUMNS(FIELD)                                                                     \
    FIELD(position, FIELD_NUMBER)                                                                  \
    FIELD(number, FIELD_NUMBER)                                                                    \
    FIELD(state, FIELD_STATE)                                                                      \
    FIELD(submission, FIELD_LABEL)                                                                 \
    FIELD(cluster, FIELD_LABEL)                                                                    \
    FIELD(job_id, FIELD_NUMBER)                                                                    \
    FIELD(task_id, FIELD_NUMBER)                                                                   \
    FIELD(restart_count, FIELD_NUMBER)                                                             \
    FIELD(node, FIELD_LABEL)                                                                       \
    FIELD(backend, FIELD_LABEL)                                                                    \
    FIELD(device, FIELD_LABEL)                                                                     \
    FIELD(queued_at, FIELD_TIME)                                                                   \
    FIELD(started_at, FIELD_TIME)                                                                  \
    FIELD(finished_at, FIELD_TIME)                                                                 \
    FIELD(input_size, FIELD_NUMBER)                                                                \
    FIELD(input_changed_ns, FIELD_NUMBER)                                                          \
    FIELD(input_modified_ns, FIELD_NUMBER)                                                         \
    FIELD(bytes, FIELD_NUMBER)                                                                     \
    FIELD(output_bytes, FIELD_NUMBER)                                                              \
    FIELD(output_modified_ns, FIELD_NUMBER)                                                        \
    FIELD(output_checksum, FIELD_LABEL)                                                            \
    FIELD(timeslices, FIELD_NUMBER)                                                                \
    FIELD(digis, FIELD_NUMBER)                                                                     \
    FIELD(truncated, FIELD_NUMBER)                                                                 \
    FIELD(first_timeslice, FIELD_NUMBER)                                                           \
    FIELD(last_timeslice, FIELD_NUMBER)                                                            \
    FIELD(lost_ppb, FIELD_NUMBER)                                                                  \
    FIELD(exit_code, FIELD_NUMBER)                                                                 \
    FIELD(cause, FIELD_LABEL)                                                                      \
    FIELD(message, FIELD_TEXT)                                                                     \
    FIELD(extras, FIELD_JSON)                                                                      \
    FIELD(stage, FIELD_NUMBER)
/* The keys of its file. */
#define ATTEMPT_FIELDS(FIELD)                                                                      \
    ATTEMPT_COLUMNS(FIELD)                                                                         \
    FIELD(run, FIELD_NUMBER)                                                                       \
    FIELD(job_submitted_at, FIELD_TIME)                                                            \
    FIELD(job_script, FIELD_LABEL)                                                                 \
    FIELD(input_fingerprint, FIELD_LABEL)                                                          \
    FIELD(input_checksum, FIELD_LABEL)                                                             \
    FIELD(timeslice_indices, FIELD_TEXT)                                                           \
    FIELD(summary, FIELD_JSON)

enum field_type {
    FIELD_NUMBER,
    FIELD_TIME,
    FIELD_STATE,
    FIELD_LABEL,
    FIELD_TEXT,
    FIELD_JSON
};

struct attempt_field {
    const char *name;
    enum field_type type;
    size_t offset;
};

#define ATTEMPT_FIELD_INDEX(name, type) ATTEMPT_FIELD_##name,
enum {
    ATTEMPT_FIELDS(ATTEMPT_FIELD_INDEX) ATTEMPT_FIELD_COUNT,
    ATTEMPT_COLUMN_COUNT = ATTEMPT_FIELD_stage + 1
};
extern const struct attempt_field attempt_fields[ATTEMPT_FIELD_COUNT];

/* An attempt of which nothing else is known. */
struct attempt attempt_new(int64_t position, int64_t number);
void attempt_free(struct attempt *attempt);

/* Numbers and times. */
int64_t attempt_number(const struct attempt *attempt, const struct attempt_field *field);
void attempt_set_number(struct attempt *attempt, const struct attempt_field *field, int64_t number);

/* All other fields. Setting copies the text, and fails for want of memory or an unknown state. */
const char *attempt_text(const struct attempt *attempt, const struct attempt_field *field);
int attempt_set_text(struct attempt *attempt, const struct attempt_field *field, const char *text);

/* Keeps what fits, in ASCII. Takes NULL too. */
void label_set(char label[LABEL_SIZE], const char *text);

static inline const char *label_or_null(const char *label)
{
    return *label ? label : NULL;
}

#endif
