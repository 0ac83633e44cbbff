DB_OBJECTS := $(call objects_of,$(wildcard db/*.c))
DB_ARCHIVE := $(BUILD)/lib/libcbmdb.a
DB_LIBS := $(call package_libraries,mysqlclient) $(COMMON_LIBS)

SOURCE_FLAGS += $(call package_flags,mysqlclient)

$(DB_ARCHIVE): $(DB_OBJECTS)
