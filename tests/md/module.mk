# The tests and the benchmark of lj-md. See docs/workloads/lj-md.md.

TEST_ARCHIVES_md = $(TEST_SUPPORT) $(MD_ARCHIVE) $(COMPUTE_ARCHIVE) $(COMMON_ARCHIVE)
TEST_LIBS_md = $(MD_LIBS)
MD_PROGRAMS := $(BUILD)/bin/lj-md $(BUILD)/tests/unit/md/backends_test

# The folder of NIST's four configurations. Without it, their test is skipped.
export NIST_LJ ?= ../shared/public/nist-lj

.PHONY: bench-md test-lammps

test-gpu: $(MD_PROGRAMS)

test-lammps: ## Install LAMMPS, and compare lj-md with it
	@scripts/install-packages build test lammps
	@$(MAKE) $(PARALLEL) $(BUILD)/bin/lj-md
	@CBM_BIN=$(abspath $(BUILD))/bin CBM_TEST_LONG=1 bats tests/md/lammps.bats

bench-md: $(BUILD)/bin/lj-md ## Measure lj-md, beside LAMMPS if it is there; takes BENCH_OPTIONS=
	@python3 -B -u tests/bench/md_bench.py --build $(BUILD) $(BENCH_OPTIONS)
