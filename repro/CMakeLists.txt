# What pa-sweep may use as well.
pa_library(pa_case
  case/access.cpp case/case.cpp case/choices.cpp case/command.cpp case/fields.cpp case/record.cpp
  case/record_json.cpp case/runtime_message.cpp case/spelling.cpp
  USES pa_support pa_command_line nlohmann_json::nlohmann_json)
pa_library(pa_source binary/aiter_choice.cpp binary/git.cpp binary/source.cpp USES pa_case)

pa_library(pa_elf binary/amd_code_object.cpp binary/elf.cpp
  USES pa_support nlohmann_json::nlohmann_json)
pa_library(pa_sim_module device/sim_module.cpp USES pa_elf pa_sim)

pa_library(pa_binary
  binary/binary.cpp binary/bundled.cpp binary/cubin.cpp binary/decompress.cpp binary/description.cpp
  binary/expression.cpp binary/expression_parser.cpp binary/kernel.cpp binary/offload_bundle.cpp
  binary/ptx.cpp binary/support.cpp
  USES pa_source pa_elf pa_kernels pa::zstd pa::z)

pa_library(pa_tensors
  tensors/cache_layout.cpp tensors/capture.cpp tensors/element.cpp tensors/inputs.cpp
  tensors/kv_cache.cpp tensors/npy.cpp tensors/page_table.cpp tensors/query.cpp tensors/random.cpp
  tensors/tensor.cpp tensors/work_list.cpp
  USES pa_case)

pa_library(pa_check check/compare.cpp check/limits.cpp check/reference.cpp check/sample.cpp
  USES pa_tensors)

# The files whose loops must vectorise.
set_source_files_properties(
  tensors/element.cpp tensors/kv_cache.cpp tensors/random.cpp check/compare.cpp check/reference.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

pa_library(pa_device
  device/cuda.cpp device/extent.cpp device/gpu_device.cpp device/hip.cpp device/host_call.cpp
  device/host_device.cpp device/placement.cpp device/residence.cpp device/shared_library.cpp
  device/sim_device.cpp device/torch_allocator.cpp device/torch_placement.cpp
  USES pa_binary pa_tensors pa_sim_module pa::hip ${CMAKE_DL_LIBS})

# gpu_driver.hpp gives both runtimes' handles one type, of the same size as theirs.
target_compile_options(pa_device PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

pa_library(pa_run
  command.cpp run/aftermath.cpp run/arguments.cpp run/inspect.cpp run/names.cpp run/plan.cpp
  run/remarks.cpp run/runner.cpp run/supervisor.cpp run/target.cpp run/watch.cpp
  USES pa_device pa_check)

pa_program(pa-repro main.cpp USES pa_run)
