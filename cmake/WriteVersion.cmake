# Run at every build, with SOURCE, RELEASE and OUTPUT set. Rewrites OUTPUT only when it changes.
execute_process(COMMAND git -C ${SOURCE} describe --always --abbrev=10 --dirty --exclude=*
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit "unknown commit")
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "support/version.hpp"
std::string_view pa::version() { return "@RELEASE@ (@commit@)"; }
]])
