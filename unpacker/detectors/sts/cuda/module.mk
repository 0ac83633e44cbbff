CUDA_C_SOURCES := $(filter-out unpacker/detectors/sts/cuda/absent.c,$(wildcard unpacker/detectors/sts/cuda/*.c))
LEFT_OUT_SOURCES += $(if $(NVCC),unpacker/detectors/sts/cuda/absent.c,$(CUDA_C_SOURCES))
CUDA_OBJECTS := $(call cuda_objects_in,unpacker/detectors/sts/cuda)
