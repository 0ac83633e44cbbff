# The test that needs a kernel of its own. It is no part of `make test`.

.PHONY: test-vm

test-vm: ## Test under Slurm's cgroup plugins and on NFS, in a virtual Debian machine
	@scripts/install-packages build vm
	@$(MAKE) $(PARALLEL) all
	@rm -rf $(BUILD)/vm
	@$(MAKE) install PREFIX=/usr/local DESTDIR=$(abspath $(BUILD))/vm/disk >/dev/null
	@tests/vm/boot $(BUILD)/vm
