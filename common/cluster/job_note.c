/* The file has a line KEY=VALUE for each field. Unknown keys are ignored. */
#include "common/cluster/job_note.h"

#include "common/atomic_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

const char *const job_variable_names[VARIABLE_COUNT] = {
    [VARIABLE_DATASET] = "CBM_DATASET",   [VARIABLE_DATASET_DIR] = "CBM_DATASET_DIR",
    [VARIABLE_BACKEND] = "CBM_BACKEND",   [VARIABLE_GPUS] = "CBM_GPUS",
    [VARIABLE_LICENSES] = "CBM_LICENSES", [VARIABLE_NEIGHBOUR_LICENSES] = "CBM_NEIGHBOUR_LICENSES",
    [VARIABLE_INIT] = "CBM_INIT",         [VARIABLE_SHM_DIR] = "CBM_SHM_DIR",
};

void job_record_kept(const char *admin_comment, char *kept, size_t size)
{
    const char *mark = admin_comment ? strstr(admin_comment, JOB_RECORD_KEPT) : NULL;
    const char *list = mark ? mark + strlen(JOB_RECORD_KEPT) : "";
    snprintf(kept, size, "%.*s", (int)strcspn(list, " "), list);
}

/* Has a number or a text. */
struct field {
    const char *key;
    int64_t *number;
    char **text;
};

enum {
    OWN_FIELDS = 10,
    FIELD_COUNT = OWN_FIELDS + VARIABLE_COUNT
};

struct fields {
    struct field at[FIELD_COUNT];
};

static struct fields fields_of(struct job_note *note)
{
    struct fields fields = {{
        {"uid", &note->uid, NULL},
        {"gid", &note->gid, NULL},
        {"restart_count", &note->restart_count, NULL},
        {"start_time", &note->start_time, NULL},
        {"slurmd", &note->slurmd, NULL},
        {"gpus", &note->gpus, NULL},
        {"firewall", &note->firewall, NULL},
        {"sluid", NULL, &note->sluid},
        {"boards", NULL, &note->boards},
        {"refusal", NULL, &note->refusal},
    }};
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        fields.at[OWN_FIELDS + i] =
            (struct field){job_variable_names[i], NULL, &note->variables[i]};
    return fields;
}

struct job_note_path job_note_folder(const struct site *site)
{
    struct job_note_path path;
    snprintf(path.text, sizeof path.text, "%s/jobs", site->state_folder);
    return path;
}

static struct job_note_path path_of(const struct site *site, uint32_t job_id)
{
    struct job_note_path path;
    snprintf(path.text, sizeof path.text, "%s/jobs/%" PRIu32, site->state_folder, job_id);
    return path;
}

static int take_line(const struct fields *fields, char *line, struct error *error)
{
    line[strcspn(line, "\n")] = '\0';
    const char *key = strsep(&line, "=");
    for (const struct field *field = fields->at; line && field < fields->at + FIELD_COUNT;
         field++) {
        if (strcmp(field->key, key) != 0)
            continue;
        if (field->number)
            *field->number = strtoll(line, NULL, 10);
        else if (!*field->text && !(*field->text = strdup(line)))
            return error_no_memory(error);
    }
    return 0;
}

int job_note_read(const struct site *site, uint32_t job_id, struct job_note *note,
                  struct error *error)
{
    *note = (struct job_note){.job_id = job_id, .uid = -1, .gid = -1};
    struct job_note_path path = path_of(site, job_id);
    FILE *file = fopen(path.text, "re");
    if (!file)
        return errno == ENOENT ? 0 : error_errno(error, ERROR_READ, "%s", path.text);
    struct stat written;
    if (fstat(fileno(file), &written) == 0)
        note->age = time(NULL) - written.st_mtime;
    struct fields fields = fields_of(note);
    char *line = NULL;
    int status = 0;
    for (size_t size = 0; status == 0 && getline(&line, &size, file) > 0;)
        status = take_line(&fields, line, error);
    if (status == 0 && (ferror(file) || note->uid < 0 || note->gid < 0))
        status = error_set(error, ERROR_DAMAGED, "%s is damaged", path.text);
    free(line);
    fclose(file);
    return status < 0 ? -1 : 1;
}

static void print_field(FILE *out, const struct field *field)
{
    if (field->number) {
        fprintf(out, "%s=%" PRId64 "\n", field->key, *field->number);
    } else if (*field->text) {
        fprintf(out, "%s=", field->key);
        for (const char *at = *field->text; *at; at++)
            fputc((unsigned char)*at < ' ' ? ' ' : *at, out);
        fputc('\n', out);
    }
}

int job_note_write(const struct site *site, const struct job_note *note, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_no_memory(error);
    struct job_note copy = *note;
    struct fields fields = fields_of(&copy);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        print_field(out, &fields.at[i]);
    int status = fclose(out) != 0
                     ? error_no_memory(error)
                     : atomic_file_save(path_of(site, note->job_id).text, text, size, false, error);
    free(text);
    return status;
}

void job_note_remove(const struct site *site, uint32_t job_id)
{
    unlink(path_of(site, job_id).text);
}

void job_note_free(struct job_note *note)
{
    free(note->sluid);
    free(note->boards);
    free(note->refusal);
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        free(note->variables[i]);
    *note = (struct job_note){0};
}
