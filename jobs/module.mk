JOBS_SOURCES := $(filter-out jobs/main.c,$(wildcard jobs/*.c jobs/record/*.c jobs/commands/*.c \
	jobs/page/*.c))
JOBS_ARCHIVE := $(BUILD)/lib/libcbmjobs.a
JOBS_LIBS := $(call package_libraries,jansson libxxhash) $(DB_LIBS) -pthread

SOURCE_FLAGS += $(call package_flags,jansson libxxhash)
PROGRAMS += $(BUILD)/bin/cbmbatch

$(JOBS_ARCHIVE): $(call objects_of,$(JOBS_SOURCES))
$(call objects_of,jobs/commands/report.c): jobs/page/dataset.js

$(BUILD)/bin/cbmbatch: $(call objects_of,jobs/main.c) $(JOBS_ARCHIVE) $(DB_ARCHIVE) \
		$(COMMON_ARCHIVE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(JOBS_LIBS)

include $(wildcard tests/batch/module.mk tests/batch-bench/module.mk)
