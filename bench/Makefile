# Builds the benchmarks into $(BUILD)/bin, against an install or a build tree of blasfuse. bench/run calls this.

PREFIX ?= ../build
BUILD ?= ../build-bench
ARCH ?= native
NVCC ?= nvcc
EMIT ?= cuda

COMPILE_SCRIPT = $(PREFIX)/bin/blasfuse compile --emit $(EMIT)
SOURCE = $(if $(filter ptx,$(EMIT)),c,cu)
RUNTIME = $(PREFIX)/lib/libblasfuse_runtime.a
GENERATED = $(BUILD)/generated
FLAGS = -O3 -std=c++17 -arch=$(ARCH) --extended-lambda -I. -I$(GENERATED) -I$(PREFIX)/include
TO_ROWMAJOR = sed 's/matrix\[/rowmajor &/g' ../samples/sequences.blas

both_precisions = $(foreach script,$1,single/$(script) double/$(script))

# The scripts that each program calls, and its own sources.
library_scripts = $(addprefix library/,cg bicgstab gmres refine)
sparse_scripts = pcg products batch grid variants block_jacobi/cg chebyshev/cg $(library_scripts)
sparse_sources = $(basename $(wildcard sparse/*.cu sparse/*.cpp peers/*.cu))
sequences_scripts = $(call both_precisions,sequences sequences_rowmajor)
sequences_sources = dense/sequences
routines_scripts = $(call both_precisions,routines routines_complex)
routines_sources = dense/routines

PROGRAMS = sparse sequences routines
.PHONY: all $(PROGRAMS) FORCE
.SECONDARY:
.DELETE_ON_ERROR:
all: $(PROGRAMS)

define PROGRAM
$1: $(BUILD)/bin/$1
$(BUILD)/bin/$1: $($1_sources:%=$(BUILD)/%.o) $($1_scripts:%=$(GENERATED)/%.o) $(RUNTIME)
$($1_sources:%=$(BUILD)/%.o): | $($1_scripts:%=$(GENERATED)/%.$(SOURCE))
endef
$(foreach program,$(PROGRAMS),$(eval $(call PROGRAM,$(program))))

$(BUILD)/bin/%:
	@mkdir -p $(@D)
	$(NVCC) -arch=$(ARCH) $^ -lcublas -lcusparse -o $@

define COMPILE
@mkdir -p $(@D)
$(NVCC) $(FLAGS) -MMD -MP -c $< -o $@
endef

$(GENERATED)/%.o: $(GENERATED)/%.$(SOURCE) $(BUILD)/flags
	$(COMPILE)
$(BUILD)/%.o: %.cu $(BUILD)/flags
	$(COMPILE)
$(BUILD)/%.o: %.cpp $(BUILD)/flags
	$(COMPILE)

# $(call generate,OPTIONS). Files that come out the same keep their dates, so they are not compiled again.
generate = $(COMPILE_SCRIPT) $< -o $(@D) $1
vpath %.blas ../samples sparse dense

$(GENERATED)/%.$(SOURCE): %.blas FORCE
	$(call generate,$(ENTRY))
$(GENERATED)/grid.$(SOURCE): ENTRY = --entry poisson
$(library_scripts:%=$(GENERATED)/%.$(SOURCE)): $(GENERATED)/library/%.$(SOURCE): FORCE
	$(COMPILE_SCRIPT) $* -o $(@D)
$(GENERATED)/block_jacobi/cg.$(SOURCE): FORCE
	$(COMPILE_SCRIPT) cg -o $(@D) --name block_jacobi_cg --bind M='block_jacobi(A, 3)'

$(GENERATED)/chebyshev/cg.$(SOURCE): FORCE
	$(COMPILE_SCRIPT) cg -o $(@D) --name chebyshev_cg --bind M='chebyshev(A, 4)'
$(GENERATED)/%.h: $(GENERATED)/%.$(SOURCE) ;

# $(call PRECISION,NAME,BITS). The name is the folder, and the prefix of the C symbols.
define PRECISION
$(GENERATED)/$1/%.$(SOURCE): %.blas FORCE
	$$(call generate,--name $1 --type $$(if $$(filter %_complex,$$*),c,f)$2)
$(GENERATED)/$1/sequences_rowmajor.$(SOURCE): $(GENERATED)/sequences_rowmajor.blas FORCE
	$$(call generate,--name $1_rowmajor --type f$2)
endef
$(eval $(call PRECISION,single,32))
$(eval $(call PRECISION,double,64))

$(GENERATED)/sequences_rowmajor.blas: ../samples/sequences.blas
	@mkdir -p $(@D)
	$(TO_ROWMAJOR) >$@

# Another ARCH, PREFIX or EMIT builds everything again.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(FLAGS) $(EMIT)' | cmp -s - $@ || echo '$(FLAGS) $(EMIT)' >$@

-include $(wildcard $(BUILD)/*/*.d $(GENERATED)/*/*.d)
