CUDA_C_SOURCES := $(filter-out unpacker/cuda/absent.c,$(wildcard unpacker/cuda/*.c))
LEFT_OUT_SOURCES += $(if $(NVCC),unpacker/cuda/absent.c,$(CUDA_C_SOURCES))
CUDA_OBJECTS := $(call cuda_objects_in,unpacker/cuda)
