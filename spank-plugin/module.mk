# Both plugins take Slurm's functions from the program that loads them. For a Slurm under another
# prefix, set CPPFLAGS and LDFLAGS.

SPANK_SOURCES := $(addprefix spank-plugin/,spank_cbm.c client.c step.c dataset_lookup.c request.c)
JOB_SUBMIT_SOURCES := $(addprefix spank-plugin/,job_submit_cbm.c allocation.c resources.c \
	inventory_watch.c request.c)
PLUGINS := $(BUILD)/lib/spank_cbm.so $(BUILD)/lib/job_submit_cbm.so

LIBRARIES += $(PLUGINS)

$(BUILD)/lib/spank_cbm.so: PLUGIN_LIBS := $(COMMON_LIBS)
$(BUILD)/lib/spank_cbm.so: $(call objects_of,$(SPANK_SOURCES)) $(COMMON_ARCHIVE)

$(BUILD)/lib/job_submit_cbm.so: PLUGIN_LIBS := $(COMMON_LIBS) -pthread
$(BUILD)/lib/job_submit_cbm.so: $(call objects_of,$(JOB_SUBMIT_SOURCES)) $(COMMON_ARCHIVE)

$(PLUGINS): spank-plugin/exports.map
	@echo "LD $@"
	@$(LINK) -shared -Wl,--version-script=$<,-z,nodelete -o $@ $(filter-out $<,$^) $(PLUGIN_LIBS)
