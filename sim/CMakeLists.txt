pa_library(pa_sim
  run.cpp
  checks/barriers.cpp checks/bounds.cpp checks/coverage.cpp checks/lds_races.cpp
  checks/missing_waits.cpp checks/stray_accesses.cpp checks/trace.cpp
  core/access.cpp core/global_view.cpp core/host_cpu.cpp core/launch.cpp core/loads_in_flight.cpp
  core/memory.cpp core/store_ledger.cpp core/wave.cpp core/workgroup.cpp
  decode/code.cpp decode/decoder.cpp decode/effects.cpp decode/opcode.cpp decode/operands.cpp
  decode/vector_alu.cpp
  hazards/flow.cpp hazards/searches.cpp hazards/wait_states.cpp hazards/waits.cpp
  isa/buffer_addressing.cpp isa/data_share.cpp isa/dpp.cpp isa/flat_addressing.cpp
  isa/gpr_index.cpp isa/lanewise.cpp isa/matrix.cpp isa/matrix_opcodes.cpp isa/scalar_alu.cpp
  isa/scalar_control.cpp isa/scalar_memory.cpp isa/scalar_unary.cpp isa/vector_binary.cpp
  isa/vector_compare.cpp isa/vector_memory.cpp isa/vector_packed.cpp isa/vector_ternary.cpp
  isa/vector_unary.cpp
  USES pa_support)

# Each family of instructions has names of its own, which must not overload another's.
set_target_properties(pa_sim PROPERTIES UNITY_BUILD OFF)

# Loops over lanes must vectorise. Nothing here reads errno or the floating-point flags.
target_compile_options(pa_sim PRIVATE
  -fopenmp-simd -ftree-vectorize -fno-math-errno -fno-trapping-math
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>  # Some instructions' loops cannot.
  $<$<BOOL:${PA_SANITIZE}>:-O1>)  # The tests spend their time here.
# The products of matrix elements are exact, so fusing them changes no result.
set_source_files_properties(isa/matrix.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

pa_program(sim_benchmark ${PROJECT_SOURCE_DIR}/bench/sim_benchmark.cpp USES pa_case pa_sim_module)
set_source_files_properties(${PROJECT_SOURCE_DIR}/bench/sim_benchmark.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
