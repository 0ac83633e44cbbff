COMMON_OBJECTS := $(call objects_of,$(wildcard common/*.c))
COMMON_ARCHIVE := $(BUILD)/lib/libcbmcommon.a

$(COMMON_ARCHIVE): $(COMMON_OBJECTS)
