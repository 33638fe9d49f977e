# Each library uses only those above it.
pa_library(pa_tensors
  tensors/element.cpp tensors/npy.cpp tensors/random.cpp tensors/tensor.cpp
  USES pa_support)

pa_library(pa_attention
  attention/cache_layout.cpp attention/dump.cpp attention/inputs.cpp attention/kv_cache.cpp
  attention/kv_recipe.cpp attention/packed_head.cpp attention/page_table.cpp attention/query.cpp
  attention/stored_token.cpp attention/tensor_table.cpp attention/workload.cpp
  USES pa_tensors)

pa_library(pa_check
  check/compare.cpp check/limits.cpp check/reference.cpp check/row_error.cpp check/sample.cpp
  check/scan.cpp check/wrong_rows.cpp
  USES pa_attention pa::z)

pa_library(pa_diagnosis
  diagnosis/cause.cpp diagnosis/edge_guesses.cpp diagnosis/evidence.cpp
  diagnosis/least_squares.cpp diagnosis/range_guesses.cpp diagnosis/row_guesses.cpp
  diagnosis/variant_guesses.cpp
  USES pa_check)

# The files whose loops must vectorise.
set_source_files_properties(
  tensors/element.cpp tensors/random.cpp attention/stored_token.cpp check/reference.cpp
  check/row_error.cpp device/service_kernels.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

pa_library(pa_case
  case/access.cpp case/case.cpp case/choices.cpp case/command.cpp case/coverage.cpp
  case/dumped_case.cpp case/fields.cpp case/record.cpp case/record_json.cpp case/record_text.cpp
  case/runtime_message.cpp case/serialised.cpp case/signature.cpp case/spelling.cpp
  USES pa_attention pa_command_line pa_sim)  # Of the simulator, only its table of checks.

pa_library(pa_elf binary/amd_code_object.cpp binary/elf.cpp binary/target.cpp USES pa_support)
pa_library(pa_binary
  binary/archive.cpp binary/binary.cpp binary/container.cpp binary/cubin.cpp binary/decompress.cpp
  binary/fatbin.cpp binary/offload_bundle.cpp binary/ptx.cpp binary/signature.cpp binary/triton.cpp
  USES pa_elf pa::minizip pa::lz4 pa::zstd pa::z)

pa_library(pa_source
  source/aiter.cpp source/aiter_mla_choice.cpp source/aiter_paged_choice.cpp source/aiter_table.cpp
  source/bundled.cpp source/disk.cpp source/git.cpp source/git_file.cpp source/kernel_file.cpp
  source/source.cpp source/symbol_search.cpp source/tree.cpp
  USES pa_case pa_binary pa_kernels)

pa_library(pa_family
  family/arguments.cpp family/call_plan.cpp family/catalog.cpp family/description.cpp
  family/description_reader.cpp family/expression.cpp family/expression_parser.cpp
  family/families.cpp family/fit.cpp family/host_step.cpp family/instances.cpp family/kernel.cpp
  family/own_tensors.cpp family/resolve.cpp family/resolver.cpp family/scope.cpp
  family/specialisation.cpp family/supports.cpp
  family/steps/head_folding.cpp family/steps/mla_splits.cpp family/steps/mla_work_list.cpp
  family/steps/paged_work_list.cpp family/steps/partials.cpp family/steps/prefill_work_list.cpp
  family/steps/work_list.cpp
  USES pa_source)

pa_library(pa_intake
  intake/claims.cpp intake/exact_line.cpp intake/intake.cpp intake/line.cpp intake/logged_kernel.cpp
  intake/model_file.cpp intake/pasted_line.cpp intake/server_log.cpp intake/slips.cpp
  intake/spellings.cpp intake/statements.cpp intake/tokens.cpp intake/tuples.cpp intake/values.cpp
  USES pa_family pa::z)

pa_library(pa_sim_module device/sim_module.cpp USES pa_elf pa_sim)
pa_library(pa_hazards inspect/hazards.cpp USES pa_family pa_sim_module)

# pa-sweep links those above, and none of these.
pa_library(pa_device
  device/canaries.cpp device/cuda.cpp device/device_tensors.cpp device/extent.cpp device/fence.cpp
  device/gpu_device.cpp device/gpu_launch.cpp device/gpu_memory.cpp device/gpu_streams.cpp
  device/hip.cpp device/host_call.cpp device/host_device.cpp device/clobber_check.cpp
  device/other_threads.cpp device/placement.cpp device/runtime_call.cpp device/service_kernels.cpp
  device/shared_library.cpp device/sim_device.cpp device/torch_allocator.cpp
  device/torch_placement.cpp
  USES pa_case pa_binary pa_kernels pa_sim_module pa::hip ${CMAKE_DL_LIBS})

# gpu_driver.hpp gives both runtimes' handles one type, of the same size as theirs.
target_compile_options(pa_device PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

pa_library(pa_run
  command.cpp inspect/draft.cpp inspect/overview.cpp inspect/report.cpp inspect/subject.cpp
  run/call_launcher.cpp run/call_limits.cpp run/call_pipeline.cpp run/call_planner.cpp
  run/call_runner.cpp run/device_choice.cpp run/division_of_work.cpp run/output_judge.cpp
  run/prepared_call.cpp run/remarks.cpp run/replay.cpp run/reruns.cpp run/runner.cpp
  run/supervisor.cpp run/worker_state.cpp terminal.cpp
  USES pa_hazards pa_intake pa_device pa_diagnosis)

pa_program(pa-repro main.cpp USES pa_run)
