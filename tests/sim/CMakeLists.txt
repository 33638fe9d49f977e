pa_test(sim_tests
  alu_test.cpp checks_test.cpp compiled_test.cpp decoder_test.cpp dispatch_test.cpp
  effects_test.cpp harness.cpp hazard_test.cpp hostile_test.cpp lanes_test.cpp listing.cpp
  matrix_test.cpp memory_test.cpp schedule_test.cpp workgroup_race_test.cpp
  USES pa_sim_module)
target_compile_definitions(sim_tests PRIVATE PA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(sim_tests PRIVATE -fopenmp-simd)  # For the headers inside sim/.
