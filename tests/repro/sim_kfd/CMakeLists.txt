# Linux's kfd_ioctl.h asks for <drm/drm.h>, which Debian has as <libdrm/drm.h>.
file(CONFIGURE OUTPUT include/drm/drm.h CONTENT "#include <libdrm/drm.h>\n")

add_library(sim_kfd MODULE
  command_processor.cpp driver.cpp events.cpp memory.cpp script.cpp shaders.cpp system_calls.cpp)
target_include_directories(sim_kfd SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/include ${hsa_INCLUDE_DIR} ${drm_INCLUDE_DIR})
target_compile_definitions(sim_kfd PRIVATE PA_SIM_KFD_TOPOLOGY="${CMAKE_CURRENT_SOURCE_DIR}/topology")
# A fortified open() is inline, and could not be defined again.
target_compile_options(sim_kfd PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(sim_kfd PRIVATE pa_flags pa_sim ${CMAKE_DL_LIBS})
# The runtime brings a newer C++ library, which the system's must not displace.
target_link_options(sim_kfd PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
