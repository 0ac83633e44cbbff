# A bundle's Makefile includes this file too.

.PHONY: test-gpu

# ONLY and JOBS reach the suite through the environment.
test-gpu: ## Run the tests that need a GPU; takes GOLDEN_CHECKER=, ONLY=PATTERN, JOBS=
	@BUILD=$(BUILD) GOLDEN_GROUPS='$(GOLDEN_GROUPS)' GOLDEN_CHECKER='$(GOLDEN_CHECKER)' \
		python3 -B tests/gpu/suite.py
