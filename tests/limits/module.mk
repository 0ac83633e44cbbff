.PHONY: limits

limits: all ## Test the limits of datasets and samplers, and time each kind of input at ten times its usual size
	@scripts/install-packages sandbox test
	@CBM_BIN=$(abspath $(BUILD))/bin bats tests/limits/long
	@PATH=$(abspath $(BUILD))/bin:$$PATH tests/limits/scaling
