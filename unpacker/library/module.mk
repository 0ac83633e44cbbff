# The shared library, which exports cbmunpack.h and nothing else. Programs of the suite link the
# static archive, and so run without it.

SONAME := libcbmunpack.so.1
SHARED_UNPACKER := $(BUILD)/lib/$(SONAME)

LIBRARIES += $(SHARED_UNPACKER)
# The examples include the header as a user does.
SOURCE_FLAGS += -idirafter unpacker/library

# nodelete: OpenMP's threads outlive a dlclose.
$(SHARED_UNPACKER): unpacker/library/exports.map $(call objects_of,unpacker/library/cbmunpack.c) \
		$(UNPACKER_ARCHIVE) $(COMPUTE_ARCHIVE) $(COMMON_ARCHIVE)
	@echo "LD $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=$<,-z,defs,-z,nodelete -o $@ \
		$(filter-out $<,$^) $(UNPACKER_LIBS)
