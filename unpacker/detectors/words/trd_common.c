#include "unpacker/detectors/words/trd_common.h"

int trd_read_top_level(const struct tree *tree, const char *what, struct trd_top_level *top,
                       struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct trd_top_level, time_offset, "timeOffset"),
        FIELD(struct trd_top_level, links, "readoutMap", .is_optional = true),
        FIELD(struct trd_top_level, channels, "channelMap", .is_optional = true),
        FIELD(struct trd_top_level, elink_offsets, "elinkTimeOffset", .is_optional = true),
        {0},
    };
    if (node_read_fields(tree->root, what, fields, top, error) < 0)
        return -1;
    if (top->links.count > TRD_MOST_LINKS)
        return node_error(top->links, error, "readoutMap has more than %d links", TRD_MOST_LINKS);
    return 0;
}

int trd_check_end(const struct tree *tree, const struct trd_top_level *top, struct error *error)
{
    const char *sign = top->links.count == 0                    ? "readoutMap has no links"
                       : top->channels.count < top->links.count ? "channelMap lacks some links"
                                                                : NULL;
    if (tree_check_end(tree, sign, error) < 0)
        return -1;
    if (sign)
        node_warn(top->channels, "%s", sign);
    return 0;
}
