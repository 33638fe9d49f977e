find_package(rapidcheck REQUIRED)

add_library(fake_hip MODULE
  fake_hip/device_api.cpp fake_hip/launch_api.cpp fake_hip/memory_api.cpp fake_hip/runtime.cpp)
target_link_libraries(fake_hip PRIVATE pa_flags pa_sim_module pa::hip)
set_target_properties(fake_hip PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.7
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_hip/lib)

# The simulated driver must be preloaded, and AddressSanitizer allows no library ahead of its own.
find_path(hsa_INCLUDE_DIR hsa/amd_hsa_queue.h HINTS ${hip_INCLUDE_DIR})
find_path(drm_INCLUDE_DIR libdrm/amdgpu.h)
if(hsa_INCLUDE_DIR AND drm_INCLUDE_DIR AND NOT PA_SANITIZE)
  add_subdirectory(sim_kfd)
endif()

add_executable(hip_probe hip_probe.cpp)
target_link_libraries(hip_probe PRIVATE pa_flags pa_device)
set_target_properties(hip_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
if(NOT PA_SANITIZE)
  target_link_options(hip_probe PRIVATE -static-libstdc++ -static-libgcc)
endif()

set(shared_workspace ${CMAKE_CURRENT_BINARY_DIR}/shared_workspace.fatbin)
if(PA_HAS_NVCC)
  pa_compile_cuda(${shared_workspace} shared_workspace.hip -fatbin -gencode ${PA_CUDA_GENCODE})
  add_custom_target(shared_workspace ALL DEPENDS ${shared_workspace})
endif()

pa_test(repro_tests
  aiter_test.cpp case_test.cpp check_test.cpp cuda_test.cpp harness.cpp hip_test.cpp inputs_test.cpp
  blame_test.cpp fit_test.cpp load_test.cpp made_up_aiter_test.cpp released_test.cpp resolve_test.cpp
  aiter_mla_test.cpp mla_host_test.cpp mla_test.cpp
  cause_test.cpp model_file_test.cpp pasted_line_test.cpp server_log_test.cpp
  hip_harness.cpp hip_memory_test.cpp hip_verdict_test.cpp
  placement_test.cpp program_test.cpp property_test.cpp specimen_test.cpp timing_test.cpp
  pipeline_test.cpp service_test.cpp stress_test.cpp
  USES pa_run rapidcheck)
target_compile_definitions(repro_tests PRIVATE
  PA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PA_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  PA_FAKE_HIP_DIR="$<TARGET_FILE_DIR:fake_hip>" PA_HIP_PROBE="$<TARGET_FILE:hip_probe>"
  PA_SHARED_WORKSPACE="${shared_workspace}")
add_dependencies(repro_tests pa-repro pa-sweep fake_hip hip_probe)
if(TARGET sim_kfd)
  target_compile_definitions(repro_tests PRIVATE PA_SIM_KFD="$<TARGET_FILE:sim_kfd>")
  add_dependencies(repro_tests sim_kfd)
else()
  target_compile_definitions(repro_tests PRIVATE PA_SIM_KFD="")
endif()
