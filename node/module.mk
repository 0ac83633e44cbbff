# What the prolog and the epilog share, and the two programs. libnftables and NVML are loaded at
# run time.

NODE_ARCHIVE := $(BUILD)/lib/libcbmnode.a
NODE_LIBS := -lslurm $(DB_LIBS)
HOOKS := $(BUILD)/bin/cbm-prolog $(BUILD)/bin/cbm-epilog

PROGRAMS += $(HOOKS)

$(NODE_ARCHIVE): $(call objects_of,$(wildcard node/*.c))

$(BUILD)/bin/cbm-prolog: $(call objects_of,$(wildcard prolog/*.c))
$(BUILD)/bin/cbm-epilog: $(call objects_of,$(wildcard epilog/*.c))

$(HOOKS): $(NODE_ARCHIVE) $(DB_ARCHIVE) $(COMMON_ARCHIVE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(NODE_LIBS)
