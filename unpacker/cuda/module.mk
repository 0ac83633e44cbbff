# CUDA is built where nvcc is found; `make NVCC=` leaves it out. Its runtime is linked statically
# and loads the driver only when asked, so the programs start on any machine.
NVCC ?= $(if $(SANITIZE),,$(shell command -v nvcc))

CUDA_C_SOURCES := $(filter-out unpacker/cuda/absent.c,$(wildcard unpacker/cuda/*.c))

ifeq ($(NVCC),)
LEFT_OUT_SOURCES := $(CUDA_C_SOURCES)
else
LEFT_OUT_SOURCES := unpacker/cuda/absent.c
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)

# Turing, Ampere (whose code Ada runs too) and Hopper, as far as the toolkit knows them. Newer
# cards compile the PTX of the last.
CUDA_ARCHITECTURES ?= $(filter 75 80 90,$(subst compute_,,$(shell $(NVCC) --list-gpu-arch)))
NVCC_FLAGS := -std=c++17 -O2 -I. --extended-lambda -Xcompiler -fPIC,-Wall,-Wextra \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) -Xfatbin -compress-all \
	$(foreach number,$(CUDA_ARCHITECTURES),-gencode arch=compute_$(number),code=sm_$(number)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHITECTURES)),code=compute_$(lastword $(CUDA_ARCHITECTURES))

SOURCE_FLAGS += $(if $(filter /usr,$(CUDA_ROOT)),,-isystem $(CUDA_ROOT)/include)
CUDA_LIBS := -L$(CUDA_ROOT)/lib64 -L$(CUDA_ROOT)/lib -lcudart_static -lstdc++ -ldl -lrt
CUDA_OBJECTS := $(patsubst %.cu,$(BUILD)/obj/%.o,$(wildcard unpacker/cuda/*.cu))

$(BUILD)/obj/%.o: %.cu
	@mkdir -p $(@D)
	@echo "NVCC $<"
	@$(NVCC) $(NVCC_FLAGS) -MMD -MP -c $< -o $@
endif
