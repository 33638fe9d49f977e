add_test(NAME Manual.TheFlagsPageIsUpToDate
  COMMAND sh -c "\"$0\" flags flags.md && diff \"$1\" flags.md"
    $<TARGET_FILE:pa-manual> ${PROJECT_SOURCE_DIR}/docs/flags.md)

# A sanitised program needs its runtime, and is not what gets installed.
if(NOT PA_SANITIZE)
  add_test(NAME Install.ThePackagesRunOutsideTheCheckout
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR} ${PA_HIP_COMPILER})
endif()
