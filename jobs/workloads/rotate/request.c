#include "jobs/workloads/rotate/request.h"

#include "common/compute/output_file.h"
#include "common/compute/progress_file.h"
#include "common/compute/summary.h"
#include "common/text.h"
#include "jobs/workloads/rotate/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *const formats[] = {"txt", "csv", "h5", NULL};

static bool is_folder(const char *path)
{
    struct stat status;
    return text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* The input's name in that folder, with another ending if one is given. */
static char *path_in(const char *folder, const char *input, const char *ending)
{
    const char *name = basename(input), *dot = ending ? strrchr(name, '.') : NULL;
    int length = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));
    char *path = NULL;
    return asprintf(&path, "%s%s%.*s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", length,
                    name, ending ? "." : "", ending ? ending : "") < 0
               ? NULL
               : path;
}

static int protect_files(const struct request *request, const struct arguments *arguments,
                         struct error *error)
{
    struct file_use *uses = calloc(3 * request->count + 2, sizeof *uses), *end = uses;
    if (!uses)
        return error_no_memory(error);
    for (size_t i = 0; i < request->count; i++) {
        *end++ = (struct file_use){request->paths[i].input, "an input", NULL};
        *end++ = (struct file_use){request->paths[i].matrices, "the matrices", NULL};
        *end++ = (struct file_use){request->paths[i].output, "an output", is_rotated_output};
    }
    *end++ = (struct file_use){arguments_value(arguments, "summary"), "the summary", is_summary};
    *end++ = (struct file_use){arguments_value(arguments, "progress"), "the progress file",
                               is_progress_file};
    int status = overwrite_check(uses, (size_t)(end - uses), arguments, error);
    free(uses);
    if (status < 0 && request->folder)
        error_prefix(error, "each output in %s takes the name of its input", request->folder);
    return status;
}

static int list_paths(struct request *request, const struct arguments *arguments,
                      const char *output, const char *ending, struct error *error)
{
    const char *matrices = arguments_value(arguments, "matrices");
    bool has_own_matrices = matrices && is_folder(matrices), knows_size = true;
    int standard_inputs = 0;
    if (!(request->paths = calloc(arguments->word_count + 1, sizeof *request->paths)))
        return error_no_memory(error);
    while (request->count < arguments->word_count) {
        const char *input = arguments->words[request->count];
        struct transfer_paths *paths = &request->paths[request->count++];
        paths->input = input;
        if (output)
            paths->output = request->folder ? path_in(output, input, ending) : strdup(output);
        if (matrices)
            paths->matrices = has_own_matrices ? path_in(matrices, input, NULL) : strdup(matrices);
        if ((output && !paths->output) || (matrices && !paths->matrices))
            return error_no_memory(error);
        bool is_standard = strcmp(input, "-") == 0;
        standard_inputs += is_standard + (matrices && strcmp(matrices, "-") == 0);
        if (standard_inputs > 1)
            return error_set(error, ERROR_USAGE, "standard input can be read only once");
        if (is_standard && request->folder)
            return error_set(error, ERROR_USAGE, "standard input has no name to take in a folder");
        struct stat status;
        knows_size = knows_size && stat(input, &status) == 0 && S_ISREG(status.st_mode);
        request->input_bytes = knows_size ? request->input_bytes + (uint64_t)status.st_size : 0;
    }
    return 0;
}

int request_parse(struct request *request, const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count == 0 && !arguments_has(arguments, "check"))
        return error_set(error, ERROR_USAGE, "name at least one input; - is standard input");
    int format = -1;
    if (arguments_choice(arguments, "format", formats, &format, error) < 0)
        return -1;
    const char *output = arguments_value(arguments, "output");
    if (output && output_file_is_standard(output))
        output = NULL;
    if (output && (arguments->word_count > 1 || is_folder(output)))
        request->folder = output;
    if (output && request->folder && !is_folder(output) &&
        (hdf5_is_name(output) || text_ends_with(output, ".txt") ||
         text_ends_with(output, ".csv"))) {
        error_set(error, ERROR_USAGE, "%s: several inputs need a folder, not a file", output);
        return error_remedy(error, "name a folder; --format chooses the format of its files");
    }
    if (format >= 0 && !request->folder)
        return error_set(error, ERROR_USAGE,
                         "--format needs a folder as -o; a single output's name tells its format");
    if (list_paths(request, arguments, output, format < 0 ? NULL : formats[format], error) < 0)
        return -1;
    return protect_files(request, arguments, error);
}

void request_free(struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        free(request->paths[i].matrices);
        free(request->paths[i].output);
    }
    free(request->paths);
}
