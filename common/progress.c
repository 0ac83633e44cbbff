#include "common/progress.h"

#include "common/clock.h"
#include "common/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24
};
static const double SECONDS_BETWEEN_DRAWINGS = 0.1;

void progress_start(struct progress *progress)
{
    *progress = (struct progress){.enabled = isatty(STDERR_FILENO), .start = clock_seconds()};
}

/* A line that wraps cannot be drawn over. */
static int usable_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

void progress_show(struct progress *progress, const char *line)
{
    if (!progress->enabled)
        return;
    dprintf(STDERR_FILENO, "\r%.*s\033[K", usable_columns(), line);
    progress->visible = true;
    progress->last_drawn = clock_seconds();
}

void progress_update(struct progress *progress, double fraction, uint64_t bytes)
{
    if (!progress->enabled || !(fraction > 0))
        return;
    double now = clock_seconds(), elapsed = now - progress->start;
    if (progress->visible && now - progress->last_drawn < SECONDS_BETWEEN_DRAWINGS)
        return;
    fraction = fraction < 1 ? fraction : 1;
    char bar[BAR_WIDTH + 1] = "", line[160];
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    double rate = (double)bytes / elapsed;
    snprintf(line, sizeof line, "[%s] %3d %%  %s%s%s/s  %s left", bar, (int)(100 * fraction),
             (progress->unit ? text_count((uint64_t)rate) : text_bytes(rate)).text,
             progress->unit ? " " : "", progress->unit ? progress->unit : "",
             text_duration(elapsed * (1 - fraction) / fraction).text);
    progress_show(progress, line);
}

void progress_clear(struct progress *progress)
{
    if (progress->visible)
        dprintf(STDERR_FILENO, "\r\033[K");
    progress->visible = false;
}
