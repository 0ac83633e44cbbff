#include "tests/fuzz/harness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer has a limit of wall time only, but ends in good order on this signal. */
static void end_if_time_is_spent(void)
{
    const char *seconds = getenv("FUZZ_SECONDS");
    if (seconds && clock() / CLOCKS_PER_SEC >= strtol(seconds, NULL, 10))
        raise(SIGUSR1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0)
        fuzz((struct sample){data[0], data + 1, size - 1});
    end_if_time_is_spent();
    return 0;
}

/* Emptying the file first would make some file systems write it to disk. */
const char *sample_save(struct sample sample, const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    demand(file >= 0 && write(file, sample.bytes, sample.size) == (ssize_t)sample.size &&
               ftruncate(file, (off_t)sample.size) == 0 && close(file) == 0,
           "the scratch folder takes the file");
    return path;
}

char *sample_text(struct sample sample)
{
    char *text = strndup((const char *)sample.bytes, sample.size);
    demand(text, "there is memory for the text");
    return text;
}

void demand(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "not true: %s\n", what);
    abort();
}

bool succeeded(int status, const struct error *error)
{
    if (status >= 0)
        return true;
    bool is_refusal = error->kind != ERROR_MEMORY && error->kind != ERROR_INTERNAL;
    if (!is_refusal)
        fprintf(stderr, "%s\n", error->message);
    demand(is_refusal && *error->message, "a failure names a fault of the input");
    return false;
}
