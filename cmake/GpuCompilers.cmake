# Compiles HIP sources to device binaries. The sources use compiler builtins only, so neither
# ROCm's device headers nor its device libraries are needed.

set(pa_hip_flags -x hip -std=c++17 --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib
  -fuse-cuid=none -mcode-object-version=5)  # ROCm 6.0 and 6.1 refuse version 6.

# A validator for find_program: whether `compiler` compiles and links for ${arch}.
function(pa_builds_arch result compiler)
  execute_process(COMMAND ${compiler} ${pa_hip_flags} --offload-arch=${arch} /dev/null
      -o ${PROJECT_BINARY_DIR}/CMakeFiles/probe.co
    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# ROCm's compiler comes first, unless it is too old for gfx950 and another is not.
foreach(arch IN ITEMS gfx950 gfx942)
  find_program(PA_HIP_COMPILER NAMES clang++-22 clang++-21 clang++-20 clang++ NAMES_PER_DIR
    HINTS $ENV{ROCM_PATH}/llvm/bin /opt/rocm/llvm/bin VALIDATOR pa_builds_arch
    DOC "The clang that builds the bundled kernels for AMD")
endforeach()

set(PA_AMD_ARCHS "")
foreach(arch IN ITEMS gfx942 gfx950)
  set(builds TRUE)
  pa_builds_arch(builds ${PA_HIP_COMPILER})
  if(builds)
    list(APPEND PA_AMD_ARCHS ${arch})
  else()
    message(STATUS "${PA_HIP_COMPILER} cannot build for ${arch}: no bundled kernels for that chip")
  endif()
endforeach()
if(NOT PA_AMD_ARCHS)
  message(FATAL_ERROR "No clang with lld that builds for gfx942. Install LLVM 20 or ROCm 6, or later, "
    "or name one with -DPA_HIP_COMPILER=PATH.")
endif()

# clang writes no dependency file for a device-only build, so a source depends on the headers
# beside it, on those in kernels/, and on those that the service kernels share with the host.
function(pa_kernel_headers result source)
  cmake_path(GET source PARENT_PATH folder)
  file(GLOB headers ${folder}/*.hpp ${PROJECT_SOURCE_DIR}/kernels/*.hpp)
  if(source MATCHES "service.hip$")
    foreach(shared IN ITEMS repro/attention/kv_recipe repro/attention/kv_store
        repro/tensors/element_code repro/tensors/random support/minifloat)
      list(APPEND headers ${PROJECT_SOURCE_DIR}/${shared}.hpp)
    endforeach()
  endif()
  set(${result} ${headers} PARENT_SCOPE)
endfunction()

# pa_compile_hip(OUTPUT SOURCE ARCH [COMPILER PATH] [FLAGS...]): one AMD code object.
function(pa_compile_hip output source arch)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" COMPILER "")
  if(NOT arg_COMPILER)
    set(arg_COMPILER ${PA_HIP_COMPILER})
  endif()
  cmake_path(ABSOLUTE_PATH source)
  pa_kernel_headers(headers ${source})
  add_custom_command(OUTPUT ${output}
    COMMAND ${arg_COMPILER} ${pa_hip_flags} --offload-arch=${arch} -O2 -Wall -Wextra
      $<$<BOOL:${PA_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR} ${arg_UNPARSED_ARGUMENTS}
      ${source} -o ${output}
    DEPENDS ${source} ${headers} COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

option(PA_NVIDIA "Build the bundled kernels for NVIDIA too, where nvcc is found" ON)
set(PA_CUDA_GENCODE "arch=compute_80,code=[sm_90,compute_80]" CACHE STRING
  "nvcc's -gencode: machine code for Hopper, and PTX for the driver to compile for other GPUs")
if(PA_NVIDIA)
  find_program(PA_NVCC nvcc HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(PA_NVIDIA AND PA_NVCC)
  set(PA_HAS_NVCC ON)
else()
  message(STATUS "No nvcc: the bundled kernels will not run on NVIDIA GPUs; other binaries will")
endif()

# pa_compile_cuda(OUTPUT SOURCE FLAGS...): the flags name the kind of output, such as -fatbin.
function(pa_compile_cuda output source)
  cmake_path(ABSOLUTE_PATH source)
  pa_kernel_headers(headers ${source})
  add_custom_command(OUTPUT ${output}
    COMMAND ${PA_NVCC} -x cu -std=c++20 $<$<BOOL:${PA_WERROR}>:-Werror=all-warnings>
      -I${PROJECT_SOURCE_DIR} ${ARGN} ${source} -o ${output}
    DEPENDS ${source} ${headers} COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
