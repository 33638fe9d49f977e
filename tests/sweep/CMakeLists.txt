pa_test(sweep_tests
  aiter_audit_test.cpp audit_command_test.cpp audit_test.cpp bisect_test.cpp expectation_test.cpp
  gpu_test.cpp harness.cpp hazard_gate_test.cpp identity_test.cpp interruption_test.cpp
  length_range_test.cpp matrix_test.cpp process_test.cpp released_folder_test.cpp
  report_test.cpp specimen_test.cpp store_test.cpp
  USES pa_sweep_commands)
target_compile_definitions(sweep_tests PRIVATE
  PA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PA_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(sweep_tests pa-sweep pa-repro)
