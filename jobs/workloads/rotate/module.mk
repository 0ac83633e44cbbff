ROTATE := jobs/workloads/rotate
LEFT_OUT_SOURCES += $(if $(NVCC),$(ROTATE)/cuda_absent.c)
ROTATE_SOURCES := $(filter-out $(ROTATE)/main.c $(LEFT_OUT_SOURCES),$(wildcard $(ROTATE)/*.c))
ROTATE_ARCHIVES := $(BUILD)/lib/libcbmrotate.a $(COMPUTE_ARCHIVE) $(COMMON_ARCHIVE)
# glibc's -lm brings libmvec where there is one.
ROTATE_LIBS := $(call package_libraries,hdf5 libxxhash) $(COMPUTE_LIBS)

SOURCE_FLAGS += $(call package_flags,hdf5)
PROGRAMS += $(BUILD)/bin/track-rotate

$(BUILD)/lib/libcbmrotate.a: $(call objects_of,$(ROTATE_SOURCES)) $(call cuda_objects_in,$(ROTATE))

$(BUILD)/bin/track-rotate: $(call objects_of,$(ROTATE)/main.c) $(ROTATE_ARCHIVES)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(ROTATE_LIBS)

include $(wildcard tests/rotate/module.mk)
