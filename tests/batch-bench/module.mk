# make bench-batch [SIZES=1000,2000,20000] [QUICK=1]

.PHONY: bench-batch

bench-batch: $(addprefix $(BUILD)/bin/,cbmbatch cbmunpack cbm-sandbox) ## Time add, status, report and a task's overhead for large datasets; takes SIZES=
	@python3 -B tests/batch-bench/bench.py --programs $(BUILD)/bin \
		$(if $(SIZES),--sizes "$(SIZES)",$(if $(QUICK),--sizes 200))
