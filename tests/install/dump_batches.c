/* dump_batches digis|pulser|events|origins|stop unpack|read PATH [NAME[=VALUE]...]: prints through
 * the public header what `cbmunpack dump` prints. */
#include <cbmunpack.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int print_digis(void *context, const struct cbmunpack_batch *batch)
{
    (void)context;
    for (size_t i = 0; i < cbmunpack_digi_count(batch); i++)
        printf("%" PRIu64 ",%" PRIu32 ",0x%08" PRIx32 ",%d,%d\n", cbmunpack_timeslice_index(batch),
               cbmunpack_times(batch)[i], cbmunpack_addresses(batch)[cbmunpack_modules(batch)[i]],
               cbmunpack_channels(batch)[i], cbmunpack_adcs(batch)[i]);
    return 0;
}

static int print_batch(void *context, const struct cbmunpack_batch *batch)
{
    const char *what = context;
    double time;
    uint64_t first, count;
    if (strcmp(what, "digis") == 0)
        return print_digis(NULL, batch);
    if (strcmp(what, "pulser") == 0)
        return print_digis(NULL, cbmunpack_pulser(batch));
    if (strcmp(what, "origins") == 0 && cbmunpack_ends_timeslice(batch))
        printf("%" PRIu64 "\n", cbmunpack_timeslice_origin(batch));
    for (size_t i = 0; cbmunpack_event(batch, i, &time, &first, &count); i++)
        printf("%" PRIu64 ",%.1f,%" PRIu64 "\n", cbmunpack_timeslice_index(batch), time, count);
    return strcmp(what, "stop") == 0;
}

static void print_warning(void *context, const char *message)
{
    fprintf(context, "warning: %s\n", message);
}

int main(int argc, char **argv)
{
    struct cbmunpack *unpacker = cbmunpack_new();
    int status = 0;
    cbmunpack_on_warning(unpacker, print_warning, stderr);
    for (int i = 4; status == 0 && i < argc; i++) {
        const char *name = strsep(&argv[i], "=");
        status = cbmunpack_set(unpacker, name, argv[i]);
    }
    const char *path = argv[3];
    if (status == 0)
        status = strcmp(argv[2], "read") == 0
                     ? cbmunpack_read(unpacker, path, print_batch, argv[1])
                     : cbmunpack_unpack(unpacker, &path, 1, print_batch, argv[1]);
    fprintf(stderr, "%s: %" PRId64 " timeslices; %s: %s; %s\n", cbmunpack_version(),
            cbmunpack_counter(unpacker, "timeslices"), cbmunpack_cause(unpacker),
            cbmunpack_error(unpacker), cbmunpack_remedy(unpacker));
    cbmunpack_free(unpacker);
    return status;
}
