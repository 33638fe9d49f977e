# What pa-sweep may use as well.
pa_library(pa_case
  case/access.cpp case/case.cpp case/choices.cpp case/command.cpp case/fields.cpp case/record.cpp
  case/record_json.cpp case/runtime_message.cpp case/spelling.cpp
  USES pa_support pa_command_line nlohmann_json::nlohmann_json)
pa_library(pa_source source/aiter_table.cpp source/git.cpp source/source.cpp USES pa_case)

pa_library(pa_elf binary/amd_code_object.cpp binary/elf.cpp
  USES pa_support nlohmann_json::nlohmann_json)
pa_library(pa_sim_module device/sim_module.cpp USES pa_elf pa_sim)

pa_library(pa_binary
  binary/binary.cpp source/bundled.cpp binary/cubin.cpp binary/decompress.cpp family/description.cpp
  family/expression.cpp family/expression_parser.cpp family/kernel.cpp binary/offload_bundle.cpp
  binary/ptx.cpp family/resolve.cpp
  USES pa_source pa_elf pa_kernels pa::zstd pa::z)

pa_library(pa_tensors
  attention/cache_layout.cpp attention/dump.cpp tensors/element.cpp attention/inputs.cpp
  attention/kv_cache.cpp tensors/npy.cpp attention/page_table.cpp attention/query.cpp tensors/random.cpp
  tensors/tensor.cpp family/aiter_work_list.cpp
  USES pa_case)

pa_library(pa_check check/compare.cpp check/limits.cpp check/reference.cpp check/sample.cpp
  USES pa_tensors)

# The files whose loops must vectorise.
set_source_files_properties(
  tensors/element.cpp attention/kv_cache.cpp tensors/random.cpp check/compare.cpp check/reference.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

pa_library(pa_device
  device/cuda.cpp device/extent.cpp device/gpu_device.cpp device/hip.cpp device/host_call.cpp
  device/host_device.cpp device/placement.cpp device/device_tensors.cpp device/shared_library.cpp
  device/sim_device.cpp device/torch_allocator.cpp device/torch_placement.cpp
  USES pa_binary pa_tensors pa_sim_module pa::hip ${CMAKE_DL_LIBS})

# gpu_driver.hpp gives both runtimes' handles one type, of the same size as theirs.
target_compile_options(pa_device PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

pa_library(pa_run
  command.cpp run/worker_state.cpp family/arguments.cpp run/inspect.cpp family/scope.cpp family/call_plan.cpp
  run/remarks.cpp run/runner.cpp run/supervisor.cpp run/device_choice.cpp run/call_limits.cpp
  USES pa_device pa_check)

pa_program(pa-repro main.cpp USES pa_run)
