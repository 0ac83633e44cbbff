.PHONY: bench bench-prolog

# SECTIONS chooses among the unpacker's benchmarks, which need no Slurm.
bench: $(if $(SECTIONS),,bench-prolog)

# After all programs, so that no compiler runs beside it.
bench-prolog: $(PROGRAMS) $(BENCH_PROGRAMS) ## Time the prolog in a sandbox; part of bench; takes TURNS=
	@scripts/install-packages sandbox
	@python3 -B tests/prolog-bench/bench.py --programs $(BUILD)/bin \
		$(if $(TURNS)$(QUICK),--turns $(or $(TURNS),1))
