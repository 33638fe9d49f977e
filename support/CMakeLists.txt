set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(pa_write_version BYPRODUCTS ${version_source}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DRELEASE=${PROJECT_VERSION}
    -DOUTPUT=${version_source} -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake VERBATIM)

pa_library(pa_support
  coroutine.cpp countdown.cpp csv.cpp demangle.cpp files.cpp fmt.cpp json.cpp log.cpp mapping.cpp
  memory_limit.cpp numbers.cpp parallel.cpp posix.cpp process.cpp regex.cpp sha256.cpp
  shared_bytes.cpp task_pool.cpp text.cpp toml.cpp
  USES pa::fmt pa::spdlog pa::toml pa::md pa::iberty Boost::headers nlohmann_json::nlohmann_json
    Threads::Threads)

# These set macros that must come before any other use of their library's headers.
set_source_files_properties(demangle.cpp fmt.cpp toml.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

pa_library(pa_command_line command_line.cpp ${version_source} USES pa_support CLI11::CLI11)
add_dependencies(pa_command_line pa_write_version)
set_target_properties(pa_command_line PROPERTIES UNITY_BUILD OFF)  # The version changes often.
