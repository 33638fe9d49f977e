find_package(GTest REQUIRED)
include(GoogleTest)

pa_library(pa_test_common common/aiter.cpp common/temp_dir.cpp USES pa_support GTest::gtest)

add_subdirectory(support)
add_subdirectory(sim)
add_subdirectory(sweep)
add_subdirectory(repro)
add_subdirectory(fuzz)
add_subdirectory(install)
add_subdirectory(kernels)
