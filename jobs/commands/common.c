#include "jobs/commands/commands.h"

#include "common/clock.h"
#include "common/text.h"
#include "jobs/inputs.h"
#include "jobs/overview.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_PAUSE_SECONDS = 30,
    QUIET_LOCK_TRIES = 40
};

static void sleep_for(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))}, NULL);
}

static int check_access(const struct dataset *dataset, enum access access, struct error *error)
{
    if (access != ACCESS_READ && !dataset->is_mine)
        return error_set(error, ERROR_USAGE, "%s/%s: a colleague's dataset can only be read",
                         dataset->owner, dataset->name);
    if (access == ACCESS_CREATE || dataset->row.id != UNKNOWN)
        return 0;
    error_set(error, ERROR_MISSING_INPUT, "%s has no dataset %s", dataset->owner, dataset->name);
    return error_remedy(error, "'cbmbatch status' lists yours, and 'cbmbatch add' makes one");
}

int with_dataset(const struct arguments *arguments, enum access access, dataset_action *action,
                 struct error *error)
{
    if (arguments->word_count == 0)
        return error_set(error, ERROR_USAGE, "the dataset's name is missing");
    struct configuration configuration;
    struct dataset dataset = {.lock = -1};
    int status = -1;
    if (configuration_load(&configuration, NULL, error) == 0 &&
        dataset_open(&dataset, &configuration, arguments->words[0], error) == 0 &&
        check_access(&dataset, access, error) == 0)
        status = action(&dataset, arguments, error);
    dataset_close(&dataset);
    configuration_free(&configuration);
    return status;
}

int refuse_words_after(const struct arguments *arguments, size_t allowed, struct error *error)
{
    if (arguments->word_count <= allowed)
        return 0;
    return error_set(error, ERROR_USAGE, "unexpected argument '%s'", arguments->words[allowed]);
}

int lock_dataset(struct dataset *dataset, const char *directory, struct error *error)
{
    for (int try = 0; dataset->lock < 0; try++) {
        bool wait = try == QUIET_LOCK_TRIES;
        if (wait)
            program_say("waiting for another command that works on %s", dataset->name);
        dataset->lock = record_lock(directory, wait, error);
        if (dataset->lock < 0 && (wait || error->kind != ERROR_TRY_AGAIN))
            return -1;
        if (dataset->lock < 0)
            sleep_for(0.05);
    }
    return 0;
}

int lock_and_reconcile(struct dataset *dataset, enum reconcile_depth depth, struct error *error)
{
    if (lock_dataset(dataset, dataset->row.directory, error) == 0)
        return dataset_reconcile(dataset, depth, error);
    /* If the whole folder is gone, that is the better message. */
    struct error loading;
    if (dataset_reconcile(dataset, RECONCILE_FILES, &loading) < 0)
        *error = loading;
    return -1;
}

/* The database may have lost the dataset, or have another one of its name. */
static int reconnect(struct dataset *dataset, struct error *error)
{
    const struct dataset_row known = dataset->row;
    int status = dataset_connect(dataset, error);
    if (status == 0 &&
        (dataset->row.id == UNKNOWN || strcmp(dataset->row.manifest_id, known.manifest_id) != 0 ||
         strcmp(dataset->row.directory, known.directory) != 0))
        status = error_set(error, ERROR_MISSING_INPUT, "it does not know %s", known.directory);
    if (status < 0)
        dataset->row = known;
    return status;
}

int reconcile_despite_database(struct dataset *dataset, enum reconcile_depth depth,
                               struct error *error)
{
    if (reconnect(dataset, error) == 0 && dataset_reconcile(dataset, depth, error) == 0)
        return 0;
    const struct error reason = *error;
    database_close(dataset->database);
    dataset->database = NULL;
    if (dataset_reconcile(dataset, depth, error) < 0)
        return -1;
    program_say("going on without the database: %s", reason.message);
    return 0;
}

int look_at(struct dataset *dataset, struct error *error)
{
    /* A folder that cannot be written can still be looked at. */
    if (dataset->is_mine)
        lock_dataset(dataset, dataset->row.directory, error);
    int status = dataset_reconcile(dataset, RECONCILE_QUEUE, error);
    dataset_release(dataset);
    return status;
}

void say_doubt(const struct dataset *dataset)
{
    if (dataset->in_doubt)
        program_say("%s: states may be out of date: %s", dataset->name, dataset->doubt.message);
}

static int look_again(struct dataset *dataset, bool *database_down, struct error *error)
{
    if (dataset_connect(dataset, error) == 0) {
        if (dataset->row.id == UNKNOWN)
            return error_set(error, ERROR_MISSING_INPUT, "%s has been removed", dataset->name);
        if (look_at(dataset, error) == 0) {
            *database_down = false;
            return 0;
        }
    }
    if (error->kind != ERROR_UNAVAILABLE)
        return -1;
    if (!*database_down)
        program_say("going on with the result files alone: %s", error->message);
    *database_down = true;
    dataset_release(dataset);
    return look_at(dataset, error);
}

int follow(struct dataset *dataset, double shortest_pause,
           void (*show)(const struct dataset *, void *context), void *context, struct error *error)
{
    bool database_down = false, in_doubt = false;
    for (double start = clock_seconds();;) {
        double before = clock_seconds();
        if (look_again(dataset, &database_down, error) < 0)
            return -1;
        show(dataset, context);
        if (!in_doubt)
            say_doubt(dataset);
        in_doubt = dataset->in_doubt;
        struct overview overview = overview_of(dataset);
        if (overview.active == 0 && !dataset->has_jobs && dataset->planned == 0)
            return 0;

        /* A long run, or a slow look, asks less often: the controller serves everyone. */
        double now = clock_seconds(), pause = (now - start) / 20 + 2 * (now - before);
        sleep_for(shortest_pause + (pause < LONGEST_PAUSE_SECONDS ? pause : LONGEST_PAUSE_SECONDS));
    }
}

static int select_matches(const struct dataset *dataset, const char *pattern, bool *selected,
                          struct error *error)
{
    /* A path such as ../run/a.tsa is stored without its dots and links. */
    struct path folder, resolved;
    snprintf(folder.text, PATH_MAX, "%.*s", (int)(basename(pattern) - pattern), pattern);
    struct path absolute = {""};
    if (realpath(folder.text, resolved.text))
        absolute = path_join(resolved.text, basename(pattern));

    bool found = false;
    for (size_t i = 0; i < dataset->count; i++) {
        const char *path = dataset->manifest.archives[i].path;
        if (path_matches(path, pattern) || (absolute.text[0] && path_matches(path, absolute.text)))
            found = selected[i] = true;
    }
    if (found)
        return 0;
    error_set(error, ERROR_USAGE, "no %s of %s matches '%s'", input_noun(dataset), dataset->name,
              pattern);
    return error_remedy(error,
                        "give a whole file name or path, or a wildcard such as '*_0007.tsa'");
}

bool *select_archives(const struct dataset *dataset, const struct arguments *arguments,
                      bool words_are_patterns, struct error *error)
{
    bool *selected = calloc(dataset->count + 1, sizeof *selected);
    int status = selected ? 0 : error_no_memory(error);
    size_t patterns = 0;
    for (size_t i = 1; status == 0 && words_are_patterns && i < arguments->word_count; i++) {
        patterns++;
        status = select_matches(dataset, arguments->words[i], selected, error);
    }
    for (size_t i = 0; status == 0 && i < arguments->option_count; i++) {
        if (strcmp(arguments->options[i].spec->name, "only") == 0) {
            patterns++;
            status = select_matches(dataset, arguments->options[i].value, selected, error);
        }
    }
    if (status < 0) {
        free(selected);
        return NULL;
    }
    for (size_t i = 0; patterns == 0 && i < dataset->count; i++)
        selected[i] = true;
    return selected;
}

struct counted_inputs count_inputs(const struct dataset *dataset, size_t count)
{
    struct counted_inputs counted;
    snprintf(counted.text, sizeof counted.text, "%.40s %s%s", text_count(count).text,
             input_noun(dataset), text_plural(count));
    return counted;
}

struct typed_name typed_name(const struct dataset *dataset)
{
    struct words name = {0};
    words_addf(&name, "%s%s%s", dataset->is_mine ? "" : dataset->owner, dataset->is_mine ? "" : "/",
               dataset->name);
    char *quoted = words_for_shell(&name);
    struct typed_name typed;
    snprintf(typed.text, sizeof typed.text, "%s", quoted ? quoted : dataset->name);
    free(quoted);
    words_free(&name);
    return typed;
}
