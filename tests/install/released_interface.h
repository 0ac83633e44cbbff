/* What programs that were linked with the symbol version CBMUNPACK_1 rely on. It never changes: a
 * new function gets a new node in exports.map. */
#include <stddef.h>
#include <stdint.h>

struct cbmunpack;
struct cbmunpack_batch;

const char *cbmunpack_version(void);
struct cbmunpack *cbmunpack_new(void);
void cbmunpack_free(struct cbmunpack *unpacker);
const char *cbmunpack_error(const struct cbmunpack *unpacker);
const char *cbmunpack_remedy(const struct cbmunpack *unpacker);
const char *cbmunpack_cause(const struct cbmunpack *unpacker);
int cbmunpack_set(struct cbmunpack *unpacker, const char *name, const char *value);
void cbmunpack_on_warning(struct cbmunpack *unpacker,
                          void (*handler)(void *context, const char *message), void *context);
int cbmunpack_unpack(struct cbmunpack *unpacker, const char *const *paths, size_t path_count,
                     int (*handler)(void *, const struct cbmunpack_batch *), void *context);
int cbmunpack_read(struct cbmunpack *unpacker, const char *path,
                   int (*handler)(void *, const struct cbmunpack_batch *), void *context);
int64_t cbmunpack_counter(const struct cbmunpack *unpacker, const char *name);
uint64_t cbmunpack_timeslice_index(const struct cbmunpack_batch *batch);
uint64_t cbmunpack_timeslice_origin(const struct cbmunpack_batch *batch);
int cbmunpack_ends_timeslice(const struct cbmunpack_batch *batch);
size_t cbmunpack_digi_count(const struct cbmunpack_batch *batch);
const uint32_t *cbmunpack_times(const struct cbmunpack_batch *batch);
const uint16_t *cbmunpack_channels(const struct cbmunpack_batch *batch);
const uint8_t *cbmunpack_adcs(const struct cbmunpack_batch *batch);
const uint16_t *cbmunpack_modules(const struct cbmunpack_batch *batch);
const uint32_t *cbmunpack_addresses(const struct cbmunpack_batch *batch);
const struct cbmunpack_batch *cbmunpack_pulser(const struct cbmunpack_batch *batch);
int cbmunpack_event(const struct cbmunpack_batch *batch, size_t number, double *time,
                    uint64_t *first, uint64_t *count);
