# make bench [BASELINE=PROGRAM] [ARCHIVE=FILE.tsa] [SECTIONS=a,b] [QUICK=1] [BENCH_OPTIONS=...]
# `tests/bench/bench.py --help` explains them.

.PHONY: bench

bench: $(BUILD)/bin/cbmunpack ## Measure speed and memory; takes BASELINE=, ARCHIVE=, SECTIONS=, QUICK=1
	@python3 -B tests/bench/bench.py --cbmunpack $< --work $(BUILD) \
		$(if $(BASELINE),--baseline "$(BASELINE)") $(if $(ARCHIVE),--archive "$(ARCHIVE)") \
		$(if $(SECTIONS),--sections "$(SECTIONS)") $(if $(QUICK),--quick) $(BENCH_OPTIONS)
