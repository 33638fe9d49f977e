# The HTML report carries its style and script inside it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css report/page.js)
file(READ report/page.css page_style)
file(READ report/page.js page_script)
configure_file(report/page_assets.hpp.in generated/sweep/report/page_assets.hpp @ONLY)

pa_library(pa_sweep
  bisect_command.cpp command.cpp escape.cpp report_command.cpp run_command.cpp terminal.cpp
  triage_command.cpp
  matrix/axis.cpp matrix/csv_file.cpp matrix/matrix.cpp matrix/plan.cpp matrix/toml_file.cpp
  run/earlier_files.cpp run/exec.cpp run/launcher.cpp run/orphan_killer.cpp run/pool.cpp
  run/positive_controls.cpp run/progress_line.cpp run/result.cpp run/scheduler.cpp run/session.cpp
  run/slurm.cpp
  store/run_info.cpp store/folder.cpp store/outcome.cpp store/stored_matrix.cpp
  store/replaced_files.cpp store/sweep.cpp
  report/assessment.cpp report/cell_lists.cpp report/diff.cpp report/dimension.cpp
  report/document.cpp report/formats.cpp report/html.cpp report/overview.cpp report/pivot.cpp
  report/trigger.cpp
  triage/bug_report.cpp triage/controls.cpp triage/disassembly.cpp triage/prober.cpp
  triage/reach.cpp triage/shrink.cpp triage/triage.cpp
  bisect/bisection.cpp bisect/findings.cpp bisect/history.cpp bisect/search.cpp
  USES pa_family pa::utf8)
target_include_directories(pa_sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# In a batch, GCC takes it for a header, and warns of its file-local types.
set_source_files_properties(run/pool.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

pa_program(pa-sweep main.cpp USES pa_sweep)
