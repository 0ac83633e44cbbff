MD := jobs/workloads/md

LEFT_OUT_SOURCES += $(MD)/cuda/$(if $(NVCC),absent.c,cuda.c)
MD_CLI_SOURCES := $(wildcard $(MD)/cli/*.c)
MD_SOURCES := $(filter-out $(MD_CLI_SOURCES) $(LEFT_OUT_SOURCES),$(wildcard $(MD)/*.c $(MD)/*/*.c))
MD_ARCHIVE := $(BUILD)/lib/libljmd.a
MD_LIBS := $(call package_libraries,libxxhash) $(COMPUTE_LIBS) $(COMMON_LIBS)

# No compiler may fuse a product with a sum on its own: AVX2 and AVX-512 must round alike.
$(BUILD)/obj/$(MD)/%.o: SOURCE_FLAGS += -ffp-contract=off
$(BUILD)/obj/$(MD)/%.o: NVCC_FLAGS += --fmad=false

$(MD_ARCHIVE): $(call objects_of,$(MD_SOURCES)) $(call cuda_objects_in,$(MD)/cuda)

$(BUILD)/bin/lj-md: $(call objects_of,$(MD_CLI_SOURCES)) $(MD_ARCHIVE) $(COMPUTE_ARCHIVE) \
		$(COMMON_ARCHIVE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) $^ $(MD_LIBS) -o $@

PROGRAMS += $(BUILD)/bin/lj-md

include $(wildcard tests/md/module.mk)
