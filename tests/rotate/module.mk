TEST_ARCHIVES_rotate = $(ROTATE_ARCHIVES)
TEST_LIBS_rotate = $(ROTATE_LIBS)

ROTATE_PEER := $(BUILD)/tests/bench/rotate_peer
# What the benchmark and the GPU tests need.
ROTATE_PROGRAMS := $(BUILD)/bin/track-rotate $(ROTATE_PEER) $(BUILD)/tests/unit/rotate/kernels_test

$(ROTATE_PEER): $(call objects_of,tests/bench/rotate_peer.c) $(ROTATE_ARCHIVES)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK) -o $@ $^ $(ROTATE_LIBS)

.PHONY: bench bench-rotate

bench: bench-rotate
test-programs test-gpu: $(ROTATE_PROGRAMS)

bench-rotate: $(BUILD)/bin/track-rotate $(ROTATE_PEER) ## Time track-rotate on one event, beside a plain loop; takes QUICK=1
	@python3 -B tests/bench/rotate_bench.py --build $(BUILD) $(if $(QUICK),--files 2 --repeats 1)
