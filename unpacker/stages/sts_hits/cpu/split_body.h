/* Deals the digis of a piece out to the sides of its modules. Part of kernels_body.h. */

enum {
    SPLIT_BLOCK = 512
};

TARGET static int split_by_side(const struct piece_work *work)
{
    struct side_digis *const *lists = start_side_lists(work);
    if (!lists)
        return -1;
    const struct piece *piece = work->piece;
    for (size_t done = 0; done < piece->row_count; done += SPLIT_BLOCK) {
        const size_t count = MIN(piece->row_count - done, SPLIT_BLOCK);
        const struct table view = table_view(work->digis, piece->first_row + done, count);
        const struct sts_columns from = sts_columns(&view);
        uint32_t sides[SPLIT_BLOCK];
        struct strip_digi digis[SPLIT_BLOCK];
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            const uint32_t channel = from.channel[i];
            sides[i] = SIDES * (uint32_t)from.module[i] + channel / STRIPS;
            digis[i].time = from.time[i];
            digis[i].code = digi_code(channel % STRIPS, from.adc[i]);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            struct side_digis *list = lists[sides[i]];
            if (__builtin_expect(list->next == list->end, 0) && extend_side_list(work, list) < 0)
                return -1;
            *list->next++ = digis[i];
        }
    }
    return 0;
}
