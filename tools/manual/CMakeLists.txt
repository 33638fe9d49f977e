pa_program(pa-manual main.cpp USES pa_run pa_sweep_commands)
set_target_properties(pa-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(program IN ITEMS pa-repro pa-sweep)
  add_custom_command(OUTPUT completions/${program}.bash
    COMMAND ${CMAKE_COMMAND} -E make_directory completions
    COMMAND pa-manual ${program} completions/${program}.bash
    DEPENDS pa-manual VERBATIM)
endforeach()
add_custom_target(completions ALL DEPENDS completions/pa-repro.bash completions/pa-sweep.bash)

# Rewrites the committed page. A test fails until it has been run after a change to a flag.
add_custom_target(flags-page COMMAND pa-manual flags ${PROJECT_SOURCE_DIR}/docs/flags.md VERBATIM)
