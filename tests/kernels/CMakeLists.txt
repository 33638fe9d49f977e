pa_test(kernel_tests
  calling_test.cpp container_test.cpp description_test.cpp expression_test.cpp host_test.cpp
  library_test.cpp manual_test.cpp triton_test.cpp workshop.cpp
  USES pa_family)
target_compile_definitions(kernel_tests PRIVATE
  PA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PA_BUILD_DIR="${PROJECT_BINARY_DIR}"
  PA_HIP_COMPILER="${PA_HIP_COMPILER}" PA_NVCC="$<$<BOOL:${PA_HAS_NVCC}>:${PA_NVCC}>")
add_dependencies(kernel_tests pa-repro pa-sweep)
