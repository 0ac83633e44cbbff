# A folder cuda/ gives its absent.c to a build without nvcc, and all its other files to one with it.
CUDA_FOLDERS := $(wildcard unpacker/*/*/cuda)
CUDA_STAND_INS := $(addsuffix /absent.c,$(CUDA_FOLDERS))
LEFT_OUT_SOURCES += $(if $(NVCC),$(CUDA_STAND_INS), \
	$(filter-out $(CUDA_STAND_INS),$(wildcard $(addsuffix /*.c,$(CUDA_FOLDERS)))))
CUDA_OBJECTS := $(foreach folder,$(CUDA_FOLDERS),$(call cuda_objects_in,$(folder)))

UNPACKER_PACKAGES := hdf5 libzstd libdeflate libxxhash yaml-0.1 libconfig libzmq
SOURCE_FLAGS += $(call package_flags,$(UNPACKER_PACKAGES))
UNPACKER_LIBS := $(call package_libraries,$(UNPACKER_PACKAGES)) $(COMPUTE_LIBS)

UNPACKER_CLI_SOURCES := $(wildcard unpacker/cli/*.c)
UNPACKER_SOURCES := $(filter-out $(UNPACKER_CLI_SOURCES) $(LEFT_OUT_SOURCES), \
	$(sort $(shell find unpacker -name '*.c')))
UNPACKER_ARCHIVE := $(BUILD)/lib/libcbmunpack.a

# A fused multiply-add would give other last bits than CbmRoot.
$(BUILD)/obj/unpacker/%.o: SOURCE_FLAGS += -ffp-contract=off

$(UNPACKER_ARCHIVE): $(call objects_of,$(UNPACKER_SOURCES)) $(CUDA_OBJECTS)

# A script.c embeds the JavaScript of its folder.
$(call objects_of,$(filter %/script.c,$(UNPACKER_SOURCES))): $(shell find unpacker -name '*.js')

$(BUILD)/bin/cbmunpack: $(call objects_of,$(UNPACKER_CLI_SOURCES)) $(UNPACKER_ARCHIVE) \
		$(COMPUTE_ARCHIVE) $(COMMON_ARCHIVE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) $^ $(UNPACKER_LIBS) -o $@

PROGRAMS += $(BUILD)/bin/cbmunpack
LIBRARIES += $(UNPACKER_ARCHIVE)

include $(wildcard unpacker/*/*/module.mk)
