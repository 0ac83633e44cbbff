# Every backend rounds each operation by itself; see formulas.h. The other two flags change no
# result, and let loops with square roots and selections become vector code.
STS_HITS_OBJECTS := $(BUILD)/obj/unpacker/stages/sts_hits/%.o
$(STS_HITS_OBJECTS): SOURCE_FLAGS += -ffp-contract=off -fno-math-errno -fno-trapping-math
$(STS_HITS_OBJECTS): NVCC_FLAGS += --fmad=false
