# What the prolog and the epilog share, and the two programs. libnftables and NVML are loaded at
# run time.

NODE_ARCHIVE := $(BUILD)/lib/libcbmnode.a
NODE_LIBS := -lslurm $(DB_LIBS) -pthread
HOOKS := $(BUILD)/bin/cbm-prolog $(BUILD)/bin/cbm-epilog

PROGRAMS += $(HOOKS)

$(NODE_ARCHIVE): $(call objects_of,$(wildcard node/*.c))

$(BUILD)/bin/cbm-prolog: $(call objects_of,$(wildcard prolog/*.c))
$(BUILD)/bin/cbm-epilog: $(call objects_of,$(wildcard epilog/*.c))

$(HOOKS): $(NODE_ARCHIVE) $(DB_ARCHIVE) $(COMMON_ARCHIVE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(NODE_LIBS)

NVML_CHECK := $(BUILD)/tests/plugins/nvml_check

$(NVML_CHECK): $(call objects_of,tests/plugins/nvml_check.c \
		tests/unit/common/support/testing.c) $(NODE_ARCHIVE) $(DB_ARCHIVE) $(COMMON_ARCHIVE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(DB_LIBS) -lcmocka

.PHONY: test-nvml test-time-limit

test-time-limit: all ## Let two tasks run into Slurm's time limit, which takes up to two minutes
	@scripts/install-packages sandbox test
	@CBM_BIN=$(abspath $(BUILD))/bin bats tests/plugins/long/time_limit.bats

test-nvml: $(NVML_CHECK) ## Try the prolog's read-only GPU checks on an idle GPU; needs no Slurm
	@$<

test-programs: $(NVML_CHECK)
