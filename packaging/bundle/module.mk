# make bundle [BUNDLE=FOLDER]. See docs/install.md.

BUNDLE ?= $(BUILD)/bundle
BUNDLED_PROGRAMS := $(BUILD)/bin/cbmunpack $(BUILD)/bin/cbmbatch $(GPU_TEST_PROGRAMS) \
	$(BENCH_PROGRAMS)
BUNDLED_PROGRAMS += $(ROTATE_PROGRAMS)
BUNDLED_PROGRAMS += $(MD_PROGRAMS)

.PHONY: bundle bundled-programs

bundle: ## Gather the programs and their libraries in build/bundle, which can be moved anywhere
	@scripts/install-packages build bundle
	@$(MAKE) $(PARALLEL) bundled-programs
	@GOLDEN_GROUPS='$(GOLDEN_GROUPS)' packaging/bundle/assemble '$(BUNDLE)' $(BUILD) \
		$(patsubst $(BUILD)/%,%,$(BUNDLED_PROGRAMS))

bundled-programs: $(BUNDLED_PROGRAMS) $(BUILD)/bin/cbm-sandbox
	@:
