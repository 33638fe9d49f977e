# Compiles HIP sources to device binaries. The sources use compiler builtins only, so neither
# ROCm's device headers nor its device libraries are needed.

set(PA_AMD_ARCHS gfx942 gfx950)

find_program(PA_HIP_COMPILER NAMES clang++-22 clang++-21 clang++-20 amdclang++ clang++
  HINTS $ENV{ROCM_PATH} /opt/rocm PATH_SUFFIXES llvm/bin bin REQUIRED
  DOC "A clang that knows gfx950: LLVM 20 or ROCm 6.4 and later")

# pa_compile_hip(OUTPUT SOURCE ARCH [COMPILER PATH] [FLAGS...]): one AMD code object.
function(pa_compile_hip output source arch)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" COMPILER "")
  if(NOT arg_COMPILER)
    set(arg_COMPILER ${PA_HIP_COMPILER})
  endif()
  cmake_path(ABSOLUTE_PATH source)
  add_custom_command(OUTPUT ${output}
    COMMAND ${arg_COMPILER} -x hip -std=c++17 --offload-arch=${arch} --cuda-device-only
      --no-gpu-bundle-output -nogpuinc -nogpulib -fuse-cuid=none -O2 -Wall -Wextra
      $<$<BOOL:${PA_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR} ${arg_UNPARSED_ARGUMENTS}
      -MD -MF ${output}.d -MT ${output} ${source} -o ${output}
    DEPENDS ${source} DEPFILE ${output}.d COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
