# make test-faults [SEEDS=N] [JOBS=N] [ARCHIVES=N] [ROUNDS=N] [SUBMIT_LIMIT=N];
# `tests/batch/fault_storm.py --help` has more.

.PHONY: test-faults

test-faults: all ## Run the long form of the seeded fault test; takes SEEDS=, ARCHIVES= and more
	@python3 -B tests/batch/fault_storm.py --programs $(BUILD)/bin \
		$(if $(SEEDS),--seeds "$(SEEDS)") $(if $(JOBS),--jobs "$(JOBS)") \
		$(if $(ARCHIVES),--archives "$(ARCHIVES)") $(if $(ROUNDS),--rounds "$(ROUNDS)") \
		$(if $(SUBMIT_LIMIT),--submit-limit "$(SUBMIT_LIMIT)")
