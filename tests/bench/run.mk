# make bench [BASELINE=PROGRAM] [ARCHIVE=FILE.tsa] [PARAMETERS='DIR...'] [SECTIONS=a,b] [QUICK=1]
#            [BENCH_OPTIONS=...]
# `tests/bench/bench.py --help` explains them. A bundle's Makefile includes this file too.

.PHONY: bench

bench: ## Measure speed and memory; takes BASELINE=, ARCHIVE=, PARAMETERS=, SECTIONS=, QUICK=1
	@python3 -B -u tests/bench/bench.py --cbmunpack $(BUILD)/bin/cbmunpack --work $(BUILD) \
		$(if $(BASELINE),--baseline "$(BASELINE)") $(if $(ARCHIVE),--archive "$(ARCHIVE)") \
		$(foreach folder,$(PARAMETERS),--parameters "$(folder)") \
		$(if $(SECTIONS),--sections "$(SECTIONS)") $(if $(QUICK),--quick) $(BENCH_OPTIONS)
