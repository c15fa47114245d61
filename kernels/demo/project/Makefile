# Builds build/bench: with the CUDA kernels if this machine has nvcc and a GPU, else from the C
# alone. `make CUDA_ARCH=sm_90` builds the kernels without a GPU; `make CUDA_ARCH=` leaves them out.

NVCC := $(shell PATH="$$PATH:/usr/local/cuda/bin"; command -v nvcc)
CUDA_ARCH := $(if $(NVCC),$(shell nvidia-smi -L >/dev/null 2>&1 && echo native))
ifneq ($(CUDA_ARCH),)
  NVCC := $(or $(NVCC),$(error CUDA_ARCH is set, but there is no nvcc))
endif

# Code that a commit leaves alone should keep its speed, which depends on where it lies in memory.
# So functions and loops are aligned, and the folders that change least are linked first.
CFLAGS := -std=c11 -O3 -falign-functions=64 -falign-loops=32
FOLDERS := resampling bench baseline filters reductions

COMMON_FLAGS = -Isrc -DKERNELS_CUDA=$(if $(CUDA_ARCH),1,0) -MD -MP -MF $@.d
COMPILE_C = $(CC) $(CFLAGS) $(COMMON_FLAGS) -c $< -o $@
COMPILE_CUDA = $(NVCC) -x cu -std=c++17 -O3 -arch=$(CUDA_ARCH) $(COMMON_FLAGS) -c $< -o $@

PATTERNS := *.c $(if $(CUDA_ARCH),*.cu)
SOURCES := $(foreach folder,$(FOLDERS),$(sort $(wildcard $(PATTERNS:%=src/$(folder)/%)))) src/main.c
OBJECTS := $(SOURCES:%=build/%.o)
TARGET_STAMP := build/target-$(or $(CUDA_ARCH),cpu)

# With nvcc and no GPU, the kernels that are quick to compile are attached to the program, unused,
# so that reports can compare them. An nvcc that does not work here only costs that.
ifeq ($(origin CUDA_ARCH)$(CUDA_ARCH),file)
  QUICK := $(if $(NVCC),$(wildcard src/filters/*.cu src/reductions/*.cu))
  UNUSED := $(QUICK:%=build/%.fatbin)
endif

build/bench: $(UNUSED) $(OBJECTS)
	$(if $(CUDA_ARCH),$(NVCC) -arch=$(CUDA_ARCH),$(CC)) $(OBJECTS) -lm -o $@
	-$(if $(UNUSED),cat $(UNUSED) >$@.fatbin && objcopy --add-section .nv_fatbin=$@.fatbin $@)

build/%.fatbin: %
	@mkdir -p $(@D) && rm -f $@
	-$(NVCC) -std=c++17 -O3 -arch=sm_90 $(COMMON_FLAGS) -fatbin $< -o $@

$(OBJECTS) $(UNUSED): Makefile $(TARGET_STAMP)

# The harness can use a GPU if nvcc compiled main.
build/src/main.c.o: src/main.c
	@mkdir -p $(@D)
	$(if $(CUDA_ARCH),$(COMPILE_CUDA),$(COMPILE_C))

build/%.c.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_C)

build/%.cu.o: %.cu
	@mkdir -p $(@D)
	$(COMPILE_CUDA)

# A change of target makes a new stamp, which rebuilds everything.
$(TARGET_STAMP):
	@mkdir -p build && rm -f build/target-* && touch $@

-include $(OBJECTS:=.d) $(UNUSED:=.d)
