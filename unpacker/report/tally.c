#include "unpacker/report/tally.h"

#include <stdlib.h>

enum {
    BYTE_VALUES = 256
};

int tally_count(struct tally *tally, size_t module_count, const struct digis *digis,
                struct error *error)
{
    if (!tally->bytes && !(tally->bytes = calloc(module_count + 1, MODULE_CHANNELS)))
        return error_no_memory(error);
    if (buffer_reserve(&tally->carries, digis->count * sizeof(uint32_t), error) < 0)
        return -1;
    const uint16_t *modules = digis->module, *channels = digis->channel;
    uint8_t *bytes = tally->bytes;
    uint32_t *first_carry = tally->carries.data, *carry = first_carry;
    size_t count = digis->count;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        size_t position = (size_t)modules[i] * MODULE_CHANNELS + channels[i];
        if (__builtin_expect(++bytes[position] == 0, 0))
            *carry++ = (uint32_t)position;
    }
    tally->carry_count = (size_t)(carry - first_carry);
    return 0;
}

static uint64_t *channel_at(const struct module_list *modules, size_t position)
{
    return &modules->of[position / MODULE_CHANNELS]->channels[position % MODULE_CHANNELS];
}

void tally_carry(struct tally *tally, const struct module_list *modules)
{
    const uint32_t *carries = tally->carries.data;
    for (size_t i = 0; i < tally->carry_count; i++)
        *channel_at(modules, carries[i]) += BYTE_VALUES;
    tally->carry_count = 0;
}

void tally_flush(struct tally *tally, const struct module_list *modules)
{
    for (size_t i = 0; tally->bytes && i < modules->count * MODULE_CHANNELS; i++)
        *channel_at(modules, i) += tally->bytes[i];
    tally_free(tally);
}

void tally_free(struct tally *tally)
{
    free(tally->bytes);
    buffer_free(&tally->carries);
    *tally = (struct tally){0};
}
