include tests/gpu/run.mk

GPU_TEST_PROGRAMS := $(BUILD)/tests/unit/unpacker/backends_test \
	$(BUILD)/tests/unit/unpacker/each_hit_once_test
ifeq ($(NVCC),)
LEFT_OUT_SOURCES += tests/gpu/fill_memory.c
else
GPU_TEST_PROGRAMS += $(BUILD)/tests/gpu/fill_memory
endif

$(BUILD)/tests/gpu/fill_memory: $(call objects_of,tests/gpu/fill_memory.c)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(CUDA_LIBS) -pthread

test-gpu: $(BUILD)/bin/cbmunpack $(GPU_TEST_PROGRAMS)
test-programs: $(GPU_TEST_PROGRAMS)
