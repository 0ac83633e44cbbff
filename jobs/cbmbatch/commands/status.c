/* cbmbatch status. */
#include "jobs/cbmbatch/commands/commands.h"

#include "jobs/cbmbatch/commands/status_view.h"
#include "jobs/cbmbatch/dataset/mirror.h"
#include "jobs/cbmbatch/dataset/names.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/dataset/watch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[2J"

enum {
    WATCH_SECONDS = 2
};

static const struct option_spec status_options[] = {
    {"json", NULL, "print JSON", 0},
    {"failed", NULL, "list all failed and cancelled inputs, and only those", 0},
    {"watch", NULL, "show it again and again, until no task is left", 0},
    {0},
};

struct display {
    const struct arguments *arguments;
    bool out_of_memory;
};

/* Takes over `reports`. */
static void print_list(struct display *display, json_t *reports)
{
    display->out_of_memory |= !reports;
    if (reports) {
        json_dumpf(reports, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }
    json_decref(reports);
}

static void show(const struct dataset *dataset, void *context)
{
    struct display *display = context;
    bool failed = arguments_has(display->arguments, "failed");
    if (arguments_has(display->arguments, "json")) {
        display->out_of_memory |=
            !print_status_json(stdout, dataset, failed, arguments_has(display->arguments, "watch"));
    } else {
        if (arguments_has(display->arguments, "watch") && isatty(STDOUT_FILENO))
            dprintf(STDOUT_FILENO, CLEAR_SCREEN "%s",
                    dataset->in_doubt ? "(may be out of date)\n" : "");
        if (failed) {
            print_status_line(stdout, dataset, 0);
            print_failures(stdout, dataset, SIZE_MAX);
        } else {
            print_status(stdout, dataset);
        }
    }
    fflush(stdout);
}

static int show_one(struct dataset *dataset, const struct arguments *arguments, struct error *error)
{
    struct display display = {.arguments = arguments};
    if (arguments_has(arguments, "watch")) {
        if (watch_dataset(dataset, WATCH_SECONDS, show, &display, error) < 0)
            return -1;
    } else {
        if (dataset_look_at(dataset, error) < 0)
            return -1;
        show(dataset, &display);
        dataset_say_doubt(dataset);
    }
    return display.out_of_memory ? error_no_memory(error) : 0;
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* Sorted. A name that both the list and the database have comes twice. */
static int list_names(const struct configuration *configuration, struct path_list *names,
                      struct error *error)
{
    if (names_list(names, error) < 0)
        return -1;
    if (mirror_list(configuration, names, error) < 0) {
        if (names->count == 0)
            return -1;
        program_say("datasets that only the database knows are left out: %s", error->message);
    }
    if (names->count > 0)
        qsort(names->paths, names->count, sizeof *names->paths, compare_names);
    return 0;
}

/* One dataset that cannot be read does not hide the others. Returns an exit code. */
static int show_each(const struct configuration *configuration, const struct path_list *names,
                     struct display *display)
{
    json_t *reports = arguments_has(display->arguments, "json") ? json_array() : NULL;
    int width = 0, exit_code = 0;
    for (size_t i = 0; i < names->count; i++)
        if ((int)strlen(names->paths[i]) > width)
            width = (int)strlen(names->paths[i]);
    for (size_t i = 0; i < names->count; i++) {
        if (i > 0 && strcmp(names->paths[i], names->paths[i - 1]) == 0)
            continue;
        struct dataset dataset;
        struct error error;
        if (dataset_open(&dataset, configuration, names->paths[i], true, &error) < 0 ||
            (dataset.exists && dataset_look_at(&dataset, &error) < 0)) {
            error_prefix(&error, "%s", names->paths[i]);
            exit_code = program_report(&error);
        } else if (dataset.exists) {
            struct overview overview = overview_of(&dataset);
            bool wanted = !arguments_has(display->arguments, "failed") ||
                          overview.counts[STATE_FAILED] + overview.counts[STATE_CANCELLED] > 0;
            if (wanted && reports)
                display->out_of_memory |=
                    json_array_append_new(reports, status_totals(&dataset)) < 0;
            else if (wanted)
                print_status_line(stdout, &dataset, width);
            dataset_say_doubt(&dataset);
        }
        dataset_close(&dataset);
    }
    if (arguments_has(display->arguments, "json"))
        print_list(display, reports);
    else if (names->count == 0)
        program_say("%s has no datasets; 'cbmbatch add' makes one", user_name());
    return exit_code;
}

static int run_status(const struct arguments *arguments, struct error *error)
{
    if (refuse_words_after(arguments, 1, error) < 0)
        return -1;
    if (arguments->word_count == 1)
        return with_dataset(arguments, ACCESS_READ, show_one, error);
    if (arguments_has(arguments, "watch"))
        return error_set(error, ERROR_USAGE, "--watch needs the name of a dataset");

    struct configuration configuration;
    struct path_list names = {0};
    struct display display = {.arguments = arguments};
    int status = -1;
    if (configuration_load(&configuration, NULL, error) == 0 &&
        list_names(&configuration, &names, error) == 0)
        status = show_each(&configuration, &names, &display);
    path_list_free(&names);
    configuration_free(&configuration);
    return display.out_of_memory ? error_no_memory(error) : status;
}

const struct command status_command = {
    .name = "status",
    .usage = "[NAME | OWNER/NAME | FOLDER] [--json] [--failed] [--watch]",
    .summary = "Show states, counts, speed, and what failed and why",
    .details =
        "The states come from the output folder and Slurm. Without a name it lists all your\n"
        "datasets.\n",
    .examples = "  cbmbatch status run2391\n"
                "  cbmbatch status run2391 --json | jq .digis\n",
    .options = {status_options},
    .run = run_status,
};
