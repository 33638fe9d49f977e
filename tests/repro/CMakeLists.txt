find_package(rapidcheck REQUIRED)

add_library(fake_hip MODULE fake_hip/fake_hip.cpp)
target_link_libraries(fake_hip PRIVATE pa_flags pa_sim_module pa::hip)
set_target_properties(fake_hip PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.7
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_hip)

# AMD's runtime cannot be preloaded with a library ahead of a sanitizer's.
find_path(hsa_INCLUDE_DIR hsa/amd_hsa_queue.h HINTS ${hip_INCLUDE_DIR})
find_path(drm_INCLUDE_DIR libdrm/amdgpu.h)
if(hsa_INCLUDE_DIR AND drm_INCLUDE_DIR AND NOT PA_SANITIZE)
  add_subdirectory(sim_kfd)
endif()

pa_test(repro_tests
  aiter_test.cpp case_test.cpp check_test.cpp cuda_test.cpp harness.cpp hip_test.cpp inputs_test.cpp
  blame_test.cpp fit_test.cpp load_test.cpp made_up_aiter_test.cpp released_test.cpp resolve_test.cpp
  aiter_mla_test.cpp mla_host_test.cpp mla_test.cpp
  cause_test.cpp model_file_test.cpp pasted_line_test.cpp server_log_test.cpp
  placement_test.cpp program_test.cpp property_test.cpp specimen_test.cpp timing_test.cpp
  USES pa_run rapidcheck)
target_compile_definitions(repro_tests PRIVATE
  PA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PA_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  PA_FAKE_HIP_DIR="$<TARGET_FILE_DIR:fake_hip>")
add_dependencies(repro_tests pa-repro pa-sweep fake_hip)
