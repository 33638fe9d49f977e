# pa_embed(OUTPUT FILES...): writes the source that defines embedded_files() of kernels/embedded.hpp.
function(pa_embed output)
  set(blobs "")
  set(rows "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "pa_${name}" id)
    string(APPEND blobs
      "asm(R\"(.pushsection .rodata\n.balign 16\n${id}: .incbin \"${file}\"\n${id}_end: .popsection)\");\n"
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${id}[], ${id}_end[];\n")
    string(APPEND rows "    {\"${name}\", {${id}, ${id}_end}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "kernels/embedded.hpp"
@blobs@
std::span<const pa::EmbeddedFile> pa::embedded_files() {
  static const EmbeddedFile files[] = {
@rows@  };
  return files;
}
]])
  # A unity batch would not inherit these dependencies, and would keep the files' old content.
  set_source_files_properties(${output} PROPERTIES
    OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
