include(GNUInstallDirs)

set(data ${CMAKE_INSTALL_DATADIR}/pa-repro)
install(TARGETS pa-repro pa-sweep)
install(PROGRAMS scripts/pa-check scripts/pa-demo TYPE BIN)
install(FILES kernels/pa_host.h TYPE INCLUDE)
install(DIRECTORY matrices kernels/descriptions examples DESTINATION ${data}
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/tools/manual/completions
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion)
install(FILES README.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The examples' includes and the manual's links name files as the repository has them.
install(FILES kernels/pa_host.h kernels/number_formats.hpp kernels/portable.hpp
  DESTINATION ${data}/kernels)
function(install_link link target)
  cmake_path(GET link PARENT_PATH folder)
  cmake_path(GET link FILENAME name)
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${folder})
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
install_link(${data}/kernels/descriptions ${data}/descriptions)
foreach(folder IN ITEMS examples kernels matrices)
  install_link(${CMAKE_INSTALL_DOCDIR}/${folder} ${data}/${folder})
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The pa-repro maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Reproduce, sweep and bisect faults in paged-attention kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Launches kernel binaries on AMD and NVIDIA GPUs or on a built-in simulator, and checks them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.36)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
include(CPack)
