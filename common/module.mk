COMMON_OBJECTS := $(call objects_of,$(wildcard common/*.c))
COMMON_ARCHIVE := $(BUILD)/lib/libcbmcommon.a
COMMON_LIBS := $(call package_libraries,libconfig)

SOURCE_FLAGS += $(call package_flags,libconfig)

$(COMMON_ARCHIVE): $(COMMON_OBJECTS)

$(call objects_of,common/page.c): $(wildcard common/page/*)
