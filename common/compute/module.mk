# What the programs that compute share. It brings OpenMP, Jansson and CUDA, so it is an archive of
# its own, which the plugins do not link.

# CUDA is built where nvcc is found; `make NVCC=` leaves it out. Its runtime is linked statically
# and loads the driver only when asked, so the programs start on any machine.
NVCC ?= $(if $(SANITIZE),,$(shell command -v nvcc))

# LEFT_OUT_SOURCES are the C files that this build neither compiles nor lints.
ifeq ($(NVCC),)
LEFT_OUT_SOURCES := common/compute/gpu.c
else
LEFT_OUT_SOURCES := common/compute/gpu_absent.c

# nvcc may be a wrapper far from its toolkit, so it is asked where the headers and libraries are.
CUDA_SEARCH_FLAGS := $(shell $(NVCC) --dryrun -E -x cu /dev/null 2>&1 | \
	sed -n -E 's/^.. (INCLUDES|LIBRARIES)=//p' | tr -d '"')

# Turing, Ampere (whose code Ada runs too) and Hopper, as far as the toolkit knows them. Newer
# cards compile the PTX of the last.
CUDA_ARCHITECTURES ?= $(filter 75 80 90,$(subst compute_,,$(shell $(NVCC) --list-gpu-arch)))
NVCC_FLAGS := -std=c++17 -O2 -I. --extended-lambda -Xcompiler -fPIC,-Wall,-Wextra \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) -Xfatbin -compress-all \
	$(foreach number,$(CUDA_ARCHITECTURES),-gencode arch=compute_$(number),code=sm_$(number)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHITECTURES)),code=compute_$(lastword $(CUDA_ARCHITECTURES))

SOURCE_FLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(CUDA_SEARCH_FLAGS)))
CUDA_LIBS := $(filter-out %/stubs,$(filter -L%,$(CUDA_SEARCH_FLAGS))) \
	-lcudart_static -lstdc++ -ldl -lrt

$(BUILD)/obj/%.o: %.cu
	@mkdir -p $(@D)
	@echo "NVCC $<"
	@$(NVCC) $(NVCC_FLAGS) $(DEPENDENCY_FLAGS) -c $< -o $@
endif

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "CXX $<"
	@$(CXX) -std=c++17 -I. $(CPPFLAGS) -Wall -Wextra $(if $(WERROR),-Werror) $(SANITIZER_FLAGS) \
		-fPIC $(CFLAGS) $(DEPENDENCY_FLAGS) -c $< -o $@

# The objects of the .cu files in a folder; none without nvcc.
cuda_objects_in = $(if $(NVCC),$(patsubst %.cu,$(BUILD)/obj/%.o,$(wildcard $(1)/*.cu)))

COMPUTE_ARCHIVE := $(BUILD)/lib/libcbmcompute.a
COMPUTE_LIBS := $(call package_libraries,jansson) $(CUDA_LIBS) -fopenmp -lstdc++ -lm
SOURCE_FLAGS += $(call package_flags,jansson)

$(COMPUTE_ARCHIVE): $(call objects_of,$(filter-out $(LEFT_OUT_SOURCES), \
	$(wildcard common/compute/*.c))) $(BUILD)/obj/common/compute/number_text.o
