/* .rra files, plain and compressed. */
#include "tests/fuzz/digi_file.h"
#include "unpacker/source/file_kind.h"

void fuzz(struct sample sample)
{
    if (file_signature_of(sample.bytes, sample.size)->kind == FILE_RRA)
        read_digi_file(sample_save(sample, "input.rra"), sample.choice);
}
