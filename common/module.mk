COMMON_OBJECTS := $(call objects_of,$(wildcard common/*.c common/cluster/*.c common/page/*.c))
COMMON_ARCHIVE := $(BUILD)/lib/libcbmcommon.a
COMMON_LIBS := $(call package_libraries,libconfig)

SOURCE_FLAGS += $(call package_flags,libconfig)

$(COMMON_ARCHIVE): $(COMMON_OBJECTS)

$(call objects_of,common/page/page.c): $(wildcard common/page/*.js common/page/*.css)
