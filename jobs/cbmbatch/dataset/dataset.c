#include "jobs/cbmbatch/dataset/dataset.h"

#include "jobs/cbmbatch/record/attempt_file.h"
#include "jobs/cbmbatch/record/causes.h"
#include "jobs/cbmbatch/utf8.h"
#include "jobs/cbmbatch/words.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *user_name(void)
{
    static char name[NAME_SIZE];
    const struct passwd *entry = name[0] ? NULL : getpwuid(geteuid());
    if (entry)
        snprintf(name, sizeof name, "%s", entry->pw_name);
    else if (!name[0])
        snprintf(name, sizeof name, "%u", (unsigned)geteuid());
    return name;
}

/* MySQL ignores trailing spaces when it compares names. */
static bool is_valid_name(const char *name)
{
    size_t length = strlen(name), characters = 0;
    for (size_t i = 0; i < length; i++)
        characters += (name[i] & 0xC0) != 0x80;
    return length > 0 && characters <= NAME_CHARACTERS && text_is_utf8(name) &&
           !text_has_controls(name) && !strchr(name, '/') && !strchr(" -", name[0]) &&
           name[length - 1] != ' ';
}

int dataset_connect(struct dataset *dataset, struct error *error)
{
    if (!dataset->database && !(dataset->database = database_open_patiently(
                                    dataset->configuration, DATABASE_SECONDS, error)))
        return -1;
    return index_find_dataset(dataset->database, dataset->owner, dataset->name, &dataset->row,
                              error);
}

int dataset_open(struct dataset *dataset, const struct configuration *configuration,
                 const char *name, struct error *error)
{
    *dataset = (struct dataset){.configuration = configuration, .lock = -1, .row.id = UNKNOWN};
    const char *slash = strchr(name, '/'), *own_part = slash ? slash + 1 : name;
    if (slash)
        snprintf(dataset->owner, NAME_SIZE, "%.*s", (int)(slash - name), name);
    else
        snprintf(dataset->owner, NAME_SIZE, "%s", user_name());
    if (!is_valid_name(dataset->owner) || !is_valid_name(own_part)) {
        error_set(error, ERROR_USAGE, "'%s' cannot be the name of a dataset", name);
        return error_remedy(error,
                            "a name has up to %d characters of UTF-8, no slash, no space at "
                            "either end and no dash in front; OWNER/NAME is a colleague's",
                            NAME_CHARACTERS);
    }
    snprintf(dataset->name, NAME_SIZE, "%s", own_part);
    dataset->is_mine = strcmp(dataset->owner, user_name()) == 0;
    return dataset_connect(dataset, error);
}

int dataset_open_folder(struct dataset *dataset, const struct configuration *configuration,
                        const char *directory, struct error *error)
{
    *dataset = (struct dataset){
        .configuration = configuration, .is_mine = true, .lock = -1, .row.id = UNKNOWN};
    const struct manifest *manifest = &dataset->manifest;
    if (manifest_load_one(&dataset->manifest, directory, 0, error) < 0)
        return error->kind == ERROR_MISSING_INPUT
                   ? error_remedy(error, "name the folder that 'cbmbatch add' got as --output")
                   : -1;
    if (manifest->owner_uid != geteuid())
        return error_set(error, ERROR_USAGE, "%s belongs to %s", directory, manifest->owner);
    snprintf(dataset->owner, NAME_SIZE, "%s", manifest->owner);
    snprintf(dataset->name, NAME_SIZE, "%s", manifest->name);
    snprintf(dataset->row.directory, PATH_MAX, "%s", directory);
    label_set(dataset->row.manifest_id, manifest->id);
    return 0;
}

void dataset_release(struct dataset *dataset)
{
    if (dataset->lock >= 0)
        close(dataset->lock);
    dataset->lock = -1;
    database_close(dataset->database);
    dataset->database = NULL;
}

static void forget(struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->count; i++) {
        for (size_t k = 0; k < dataset->archives[i].attempt_count; k++)
            attempt_free(&dataset->archives[i].attempts[k].attempt);
        free(dataset->archives[i].attempts);
        free(dataset->archives[i].found.flawed_extra);
    }
    free(dataset->archives);
    dataset->archives = NULL;
    dataset->count = dataset->planned = 0;
    dataset->follow_up_job = 0;
    dataset->has_jobs = dataset->in_doubt = false;
    dataset->waiting_reason[0] = '\0';
    manifest_free(&dataset->manifest);
}

void dataset_close(struct dataset *dataset)
{
    dataset_release(dataset);
    forget(dataset);
}

int dataset_register(struct dataset *dataset, const char *directory, struct error *error)
{
    const struct manifest *manifest = &dataset->manifest;
    char *settings = json_dumps(manifest->settings, JSON_SORT_KEYS);
    const struct new_dataset row = {manifest->id, manifest->owner,    manifest->name,
                                    directory,    manifest->workload, settings};
    int status =
        settings ? index_add_dataset(dataset->database, &row, error) : error_no_memory(error);
    free(settings);
    return status < 0 ? -1 : dataset_connect(dataset, error);
}

int dataset_grow(struct dataset *dataset, struct error *error)
{
    size_t count = dataset->manifest.count;
    if (count <= dataset->count)
        return 0;
    struct archive *larger =
        reallocarray(dataset->archives, dataset->manifest.capacity, sizeof *larger);
    if (!larger)
        return error_no_memory(error);
    memset(larger + dataset->count, 0, (count - dataset->count) * sizeof *larger);
    dataset->archives = larger;
    dataset->count = count;
    return 0;
}

struct tracked_attempt *dataset_attempt(struct dataset *dataset, int64_t position, int64_t number,
                                        struct error *error)
{
    if (position < 0 || (size_t)position >= dataset->count || number < 1 ||
        number > MOST_ATTEMPTS) {
        error_set(error, ERROR_DAMAGED, "%s: its manifest has no place for attempt %lld.%lld",
                  dataset->row.directory, (long long)position, (long long)number);
        return NULL;
    }
    struct archive *archive = &dataset->archives[position];
    if ((size_t)number > archive->attempt_count) {
        struct tracked_attempt *larger =
            reallocarray(archive->attempts, (size_t)number, sizeof *larger);
        if (!larger) {
            error_no_memory(error);
            return NULL;
        }
        archive->attempts = larger;
        for (size_t i = archive->attempt_count; i < (size_t)number; i++)
            larger[i] = (struct tracked_attempt){.attempt = attempt_new(position, (int64_t)i + 1)};
        archive->attempt_count = (size_t)number;
    }
    return &archive->attempts[number - 1];
}

static int take_archive(const struct archive_row *row, void *context, struct error *error)
{
    struct dataset *dataset = context;
    if (!dataset->manifest.header &&
        (manifest_append(&dataset->manifest, row->path, row->output, row->size, error) < 0 ||
         dataset_grow(dataset, error) < 0))
        return -1;
    if (row->position < 0 || (size_t)row->position >= dataset->count) {
        error_set(error, ERROR_DAMAGED, "%s: the database knows more inputs than the manifest",
                  dataset->row.directory);
        return error_remedy(error, "rebuild the index with 'cbmbatch import' and that folder");
    }
    struct archive *archive = &dataset->archives[row->position];
    archive->has_row = strcmp(row->path, dataset->manifest.archives[row->position].path) == 0;
    archive->row = row->standing;
    archive->row.flaw = row->standing.flaw ? cause_find(row->standing.flaw)->name : NULL;
    archive->excluded = archive->row.excluded;
    return 0;
}

static int take_attempt(struct attempt *attempt, void *context, struct error *error)
{
    struct dataset *dataset = context;
    struct tracked_attempt *tracked =
        dataset_attempt(dataset, attempt->position, attempt->number, error);
    if (!tracked) {
        attempt_free(attempt);
        return -1;
    }
    tracked->attempt = *attempt;
    struct archive *archive = &dataset->archives[attempt->position];
    if (&tracked->attempt == archive_last_done(archive))
        archive->found.flaw =
            attempt->number == archive->row.flawed_attempt ? archive->row.flaw : NULL;
    return 0;
}

static int load_manifest(struct dataset *dataset, struct error *error)
{
    const char *directory = dataset->row.directory;
    if (manifest_load(&dataset->manifest, directory, error) < 0) {
        if (error->kind != ERROR_MISSING_INPUT)
            return -1;
    } else if (strcmp(dataset->manifest.id, dataset->row.manifest_id) != 0) {
        error_set(error, ERROR_MISSING_INPUT, "%s now holds another dataset", directory);
    } else {
        return dataset_grow(dataset, error);
    }
    return error_remedy(error,
                        "if the folder of %s was moved, run 'cbmbatch import NEW_FOLDER'; if it "
                        "is gone, 'cbmbatch remove' forgets the dataset",
                        dataset->name);
}

static int read_index(struct dataset *dataset, struct error *error)
{
    struct index_reader reader = {take_archive, take_attempt, dataset};
    return dataset->database ? index_read(dataset->database, dataset->row.id, &reader, error) : 0;
}

int dataset_load_index(struct dataset *dataset, struct error *error)
{
    forget(dataset);
    return read_index(dataset, error);
}

int dataset_load(struct dataset *dataset, struct error *error)
{
    forget(dataset);
    if (load_manifest(dataset, error) == 0)
        return read_index(dataset, error);
    const struct error doubt = *error;
    if (dataset->is_mine || !dataset->database || dataset_load_index(dataset, error) < 0)
        return -1;
    dataset->in_doubt = true;
    dataset->doubt = doubt;
    return 1;
}

static struct standing standing_of(const struct archive *archive)
{
    struct standing standing = {archive->excluded, NULL, UNKNOWN, UNKNOWN};
    const struct attempt *done = archive_last_done(archive);
    if (done && archive->found.flaw) {
        standing.flaw = cause_find(archive->found.flaw)->name;
        standing.flawed_attempt = done->number;
    } else if (done && done != archive_latest(archive)) {
        standing.kept_attempt = done->number;
    }
    return standing;
}

static int collect_changes(struct dataset *dataset, size_t position, struct index_changes *changes,
                           struct error *error)
{
    struct archive *archive = &dataset->archives[position];
    const struct manifest_archive *entry = &dataset->manifest.archives[position];
    const struct standing now = standing_of(archive), row = archive->row;
    if (!archive->has_row || now.excluded != row.excluded || now.flaw != row.flaw ||
        now.flawed_attempt != row.flawed_attempt || now.kept_attempt != row.kept_attempt)
        changes->archives[changes->archive_count++] =
            (struct archive_row){(int64_t)position, entry->path, entry->output, entry->size, now};
    for (size_t k = 0; k < archive->attempt_count; k++)
        if (archive->attempts[k].changed)
            changes->attempts[changes->attempt_count++] = &archive->attempts[k].attempt;
    if (!archive->has_withdrawn)
        return 0;
    return index_withdraw_attempts(dataset->database, dataset->row.id, (int64_t)position,
                                   (int64_t)archive->attempt_count, error);
}

int dataset_save(struct dataset *dataset, bool checked, struct error *error)
{
    size_t attempts = 0;
    for (size_t i = 0; i < dataset->count; i++)
        attempts += dataset->archives[i].attempt_count;
    struct index_changes changes = {.dataset = dataset->row.id,
                                    .archives =
                                        calloc(dataset->count + 1, sizeof *changes.archives),
                                    .attempts = calloc(attempts + 1, sizeof *changes.attempts),
                                    .checked_at = checked ? time_now() : UNKNOWN};
    int status = changes.archives && changes.attempts ? 0 : error_no_memory(error);
    for (size_t i = 0; status == 0 && i < dataset->count; i++)
        status = collect_changes(dataset, i, &changes, error);
    if (status == 0)
        status = index_write(dataset->database, &changes, error);
    free(changes.archives);
    free(changes.attempts);
    return status;
}

struct reservation dataset_next_attempt(const struct dataset *dataset, size_t position)
{
    return (struct reservation){(int64_t)position,
                                (int64_t)dataset->archives[position].attempt_count + 1};
}
