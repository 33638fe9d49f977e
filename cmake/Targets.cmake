# The three kinds of target in this project, and the flags that they share.

add_library(pa_flags INTERFACE)
target_include_directories(pa_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(pa_flags INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  $<$<BOOL:${PA_WERROR}>:-Werror>
  # Inputs and simulated results must be the same bits on every CPU, with or without FMA.
  -ffp-contract=off
  -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(pa_flags INTERFACE -Wno-restrict)  # Misfires inside std::string.
endif()

# pa_library(NAME SOURCES... [USES LIBRARIES...])
function(pa_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC pa_flags ${arg_USES})
endfunction()

# pa_program(NAME SOURCES... [USES LIBRARIES...]): an executable that needs only glibc.
function(pa_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE pa_flags ${arg_USES})
  if(NOT PA_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

# pa_test(NAME SOURCES... [USES LIBRARIES...]): a GoogleTest program, one CTest entry per test.
function(pa_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE pa_flags pa_test_common GTest::gtest_main ${arg_USES})
  target_compile_options(${name} PRIVATE -O0)  # The time goes into compiling tests, not running.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endfunction()
