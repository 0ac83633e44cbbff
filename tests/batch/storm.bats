# The short form of the seeded fault test; `make test-faults` is the long one.

load ../helpers

@test "under each kind of fault once, every archive ends done once, with the reference's digis" {
    python3 -B "$BATS_TEST_DIRNAME/fault_storm.py" --programs "$CBM_BIN" --first-seed 2 --seeds 1 \
        --archives 48 --rounds 1
}
