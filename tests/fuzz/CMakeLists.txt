pa_library(pa_fuzz_targets targets.cpp USES pa_run pa_sweep_commands pa_test_common)

pa_test(corpus_tests corpus_test.cpp USES pa_fuzz_targets)
target_compile_definitions(corpus_tests PRIVATE PA_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

if(PA_FUZZ)
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE pa_fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzzer.cpp)  # So that it is still compiled and linted.
  target_link_libraries(fuzzer PRIVATE pa_flags pa::fmt)
endif()
