#include "unpacker/detectors/words/numbered_map.h"

int read_numbered_map(struct node map, const char *what, struct quantity keys, entry_reader *read,
                      void *context, struct error *error)
{
    if (node_expect_map(map, what, error) < 0)
        return -1;
    uint64_t seen[(UINT16_MAX + 1) / 64] = {0};
    for (size_t i = 0; i < map.count; i++) {
        struct node key = node_key(map, i);
        int64_t number;
        if (node_integer(key, keys, &number, error) < 0)
            return -1;
        uint64_t bit = UINT64_C(1) << number % 64;
        if (seen[number / 64] & bit)
            return node_error(key, error, "%s has the key %s twice", what,
                              token_quote(node_token(key)).text);
        seen[number / 64] |= bit;
        if (read(context, (uint16_t)number, node_value(map, i), error) < 0)
            return -1;
    }
    return 0;
}

size_t place_of_key(const uint16_t *keys, size_t count, uint16_t key)
{
    size_t place = 0;
    while (place < count && keys[place] != key)
        place++;
    return place;
}
