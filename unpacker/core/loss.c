#include "unpacker/core/loss.h"

#include "common/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *text, *remedy;
} causes[LOSS_CAUSES] = {
    [LOSS_UNKNOWN_LINK] = {"is not in the cabling", NULL},
    [LOSS_UNKNOWN_FORMAT] = {"has an unknown format", "'cbmunpack info' lists the formats"},
    [LOSS_BLANK_DESCRIPTORS] = {"has zeros in place of microslice descriptors",
                                "copy the archive again"},
    [LOSS_DAMAGED_MICROSLICES] = {"has damaged microslices", "copy the archive again"},
    [LOSS_FOREIGN_MICROSLICES] = {"has microslices of an unknown link or format",
                                  "'cbmunpack info' lists the links and formats"},
};

void losses_add(struct losses *losses, struct link_loss loss)
{
    if (loss.bytes == 0)
        return;
    for (struct link_loss *known = losses->list; known < losses->list + losses->count; known++) {
        if (known->cause == loss.cause && known->detector == loss.detector &&
            known->equipment == loss.equipment) {
            known->bytes += loss.bytes;
            return;
        }
    }
    if (losses->count < MAX_LISTED_LOSSES)
        losses->list[losses->count++] = loss;
    else
        losses->has_more = true;
}

static uint64_t lost_bytes(const struct counters *total)
{
    return total->of[COUNT_SKIPPED_BYTES] + total->of[COUNT_DAMAGED_BYTES];
}

double lost_percent(const struct counters *total)
{
    uint64_t all = total->of[COUNT_BYTES] + total->of[COUNT_SKIPPED_BYTES];
    return all > 0 ? 100.0 * (double)lost_bytes(total) / (double)all : 0;
}

struct loss_text losses_describe(const struct losses *losses, const struct counters *total)
{
    struct loss_text result;
    char *text = result.text;
    snprintf(text, sizeof result.text, "%.3g %% of the data (%s) are lost", lost_percent(total),
             text_bytes((double)lost_bytes(total)).text);
    for (size_t i = 0; i < losses->count; i++) {
        const struct link_loss *loss = &losses->list[i];
        char link[32] = "a component";
        if (loss->detector)
            snprintf(link, sizeof link, "%s link 0x%04x", loss->detector->label, loss->equipment);
        size_t used = strlen(text);
        snprintf(text + used, sizeof result.text - used, "%s %s %s (%s)%s", i == 0 ? ":" : ";",
                 link, causes[loss->cause].text, text_bytes((double)loss->bytes).text,
                 losses->has_more && i + 1 == losses->count ? "; and more" : "");
    }
    return result;
}

int losses_check(const struct losses *losses, const struct counters *total, double max_percent,
                 struct error *error)
{
    double percent = lost_percent(total);
    if (percent <= max_percent)
        return 0;
    const struct link_loss *largest = losses->list;
    for (size_t i = 1; i < losses->count; i++)
        if (losses->list[i].bytes > largest->bytes)
            largest = &losses->list[i];
    error_set(error, ERROR_DATA_LOST, "%s; the limit is %g %%", losses_describe(losses, total).text,
              max_percent);
    if (largest->cause == LOSS_UNKNOWN_LINK)
        return error_remedy(error,
                            "check --%s against the links that 'cbmunpack info' lists, or accept "
                            "the loss with --max-loss %.0f",
                            largest->detector->cabling_option, ceil(percent));
    return error_remedy(error, "%s, or accept the loss with --max-loss %.0f",
                        causes[largest->cause].remedy, ceil(percent));
}
