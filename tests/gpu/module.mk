include tests/gpu/run.mk

GPU_TEST_PROGRAMS := $(BUILD)/tests/unit/unpacker/backends_test \
	$(BUILD)/tests/unit/unpacker/each_hit_once_test
ifeq ($(NVCC),)
LEFT_OUT_SOURCES += tests/gpu/fill_memory.c tests/gpu/hits_test.c
else
GPU_TEST_PROGRAMS += $(BUILD)/tests/gpu/fill_memory $(BUILD)/tests/gpu/hits_test
endif

$(BUILD)/tests/gpu/fill_memory: $(call objects_of,tests/gpu/fill_memory.c)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(CUDA_LIBS) -pthread

$(BUILD)/tests/gpu/hits_test: \
		$(call objects_of,tests/gpu/hits_test.c tests/unit/unpacker/support/hit_runs.c) \
		$(TEST_ARCHIVES_unpacker)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(TEST_LIBS_unpacker) -lcmocka -lm

test-gpu: $(BUILD)/bin/cbmunpack $(GPU_TEST_PROGRAMS)
test-programs: $(GPU_TEST_PROGRAMS)
