# bin/cbm-sandbox finds its parts in ../lib/cbm-sandbox, so the two folders can be moved together.

SANDBOX_FOLDER := $(BUILD)/lib/cbm-sandbox
SANDBOX_PARTS := $(patsubst jobs/sandbox/%,$(SANDBOX_FOLDER)/%,$(wildcard jobs/sandbox/*.bash)) \
	$(SANDBOX_FOLDER)/keeper $(SANDBOX_FOLDER)/localhost.so

PROGRAMS += $(BUILD)/bin/cbm-sandbox

$(BUILD)/bin/cbm-sandbox: | $(addprefix $(BUILD)/,bin/cbm-prolog bin/cbm-epilog lib/spank_cbm.so \
	lib/job_submit_cbm.so)

$(BUILD)/bin/cbm-sandbox: jobs/sandbox/cbm-sandbox common/version.h $(SANDBOX_PARTS)
	@mkdir -p $(@D)
	@echo "GEN $@"
	@sed "s/@VERSION@/$$(sed -n 's/.*CBM_VERSION "\(.*\)"/\1/p' common/version.h)/" $< >$@.new
	@chmod +x $@.new && mv $@.new $@

$(SANDBOX_FOLDER)/%.bash: jobs/sandbox/%.bash
	@install -D -m 644 $< $@

# These two are built without sanitizers, whose runtime cannot be preloaded into Slurm.
$(SANDBOX_FOLDER)/keeper $(SANDBOX_FOLDER)/localhost.so: SANITIZER_FLAGS :=

$(SANDBOX_FOLDER)/keeper: jobs/sandbox/keeper.c common/clock.h
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(LDFLAGS) -Wl,--as-needed $< -o $@

$(SANDBOX_FOLDER)/localhost.so: jobs/sandbox/localhost.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -U_FORTIFY_SOURCE $(LDFLAGS) -Wl,--as-needed -shared $< -o $@
