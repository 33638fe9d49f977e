pa_test(sim_tests
  alu_test.cpp checks_test.cpp compiled_test.cpp decoder_test.cpp dispatch_test.cpp
  harness.cpp hostile_test.cpp lanes_test.cpp matrix_test.cpp memory_test.cpp
  USES pa_sim_module)
target_compile_definitions(sim_tests PRIVATE
  PA_PROGRAMS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/programs/programs.hip")
target_compile_options(sim_tests PRIVATE -fopenmp-simd)  # For the headers inside sim/.
