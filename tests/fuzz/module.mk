# The fuzz targets, which `make test` does not build. See docs/hardening.md.

FUZZ_TARGETS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%_fuzz)

# Sanitizers keep clang from vectorising some loops, of which it would warn.
CLANG_FLAGS := -O1 -gline-tables-only -Wno-pass-failed

FUZZED_UNPACKER := $(UNPACKER_ARCHIVE) $(COMPUTE_ARCHIVE) $(COMMON_ARCHIVE)
FUZZED_JOBS := $(JOBS_ARCHIVE) $(DB_ARCHIVE) $(COMMON_ARCHIVE)

$(BUILD)/tests/fuzz/archive_fuzz: $(call objects_of,$(addprefix tests/unit/unpacker/support/, \
	collection.c random_archive.c)) $(FUZZED_UNPACKER)
$(BUILD)/tests/fuzz/digis_fuzz $(BUILD)/tests/fuzz/parameters_fuzz: $(FUZZED_UNPACKER)
$(BUILD)/tests/fuzz/settings_fuzz: $(call objects_of,spank-plugin/request.c \
	spank-plugin/resources.c) $(FUZZED_JOBS)
$(BUILD)/tests/fuzz/settings_fuzz: FUZZ_LIBS := -lslurm
$(BUILD)/tests/fuzz/record_fuzz: $(FUZZED_JOBS)
$(BUILD)/tests/fuzz/rotate_fuzz: $(ROTATE_ARCHIVES)
$(BUILD)/tests/fuzz/md_fuzz: $(MD_ARCHIVE) $(COMPUTE_ARCHIVE) $(COMMON_ARCHIVE)

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(BUILD)/obj/tests/fuzz/harness.o
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(UNPACKER_LIBS) $(JOBS_LIBS) $(FUZZ_LIBS) -lcmocka -lstdc++

.PHONY: fuzz fuzz-programs races

# ONLY and FUZZ_SECONDS reach the script through the environment.
fuzz: ## Fuzz the parsers, each target for FUZZ_SECONDS of CPU time (300); ONLY=PATTERN selects some
	@scripts/install-packages build fuzz
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/fuzz NVCC= CC=clang CXX=clang++ \
		SANITIZE=address,undefined,fuzzer-no-link CFLAGS='$(CLANG_FLAGS)' fuzz-programs
	@tests/fuzz/run $(BUILD)/fuzz

fuzz-programs: $(FUZZ_PROGRAMS)

races: ## Run the threaded paths under ThreadSanitizer
	@scripts/install-packages build sandbox test fuzz
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/races NVCC= CC=clang CXX=clang++ SANITIZE=thread \
		CFLAGS='$(CLANG_FLAGS)' $(addprefix $(BUILD)/races/bin/,cbmunpack cbmbatch \
		track-rotate lj-md)
	@$(MAKE) $(PARALLEL) all
	@PATH=$(abspath $(BUILD))/bin:$$PATH tests/fuzz/races $(BUILD)/races
