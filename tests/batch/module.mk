# make test-faults [SEEDS=N] [JOBS=N]; `tests/batch/fault_storm.py --help` has more.

.PHONY: test-faults

test-faults: all ## Run the long form of the seeded fault test; takes SEEDS= and JOBS=
	@python3 -B tests/batch/fault_storm.py --programs $(BUILD)/bin \
		$(if $(SEEDS),--seeds "$(SEEDS)") $(if $(JOBS),--jobs "$(JOBS)")
