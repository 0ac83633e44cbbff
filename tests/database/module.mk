# The database tests on Oracle's MySQL. They are no part of `make test`.

.PHONY: test-mysql

test-mysql: ## Run the database tests with Oracle's MySQL, from MYSQL_PREFIX or conda-forge
	@scripts/install-packages build sandbox test
	@$(MAKE) $(PARALLEL) all
	@BUILD=$(BUILD) MAKE='$(MAKE) $(PARALLEL)' tests/database/on-mysql
