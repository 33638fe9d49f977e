# The HTML report carries its style and script inside it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css report/page.js)
file(READ report/page.css page_style)
file(READ report/page.js page_script)
configure_file(report/page_assets.hpp.in generated/sweep/report/page_assets.hpp @ONLY)

pa_library(pa_sweep
  escape.cpp terminal.cpp
  matrix/axis.cpp matrix/csv_file.cpp matrix/matrix.cpp matrix/plan.cpp matrix/toml_file.cpp
  run/earlier_files.cpp run/exec.cpp run/launcher.cpp run/orphan_killer.cpp run/pool.cpp
  run/positive_controls.cpp run/progress_line.cpp run/result.cpp run/scheduler.cpp run/session.cpp
  run/slurm.cpp
  store/run_info.cpp store/folder.cpp store/outcome.cpp store/stored_matrix.cpp
  store/replaced_files.cpp store/sweep.cpp
  report/assessment.cpp report/cell_lists.cpp report/diff.cpp report/dimension.cpp
  report/document.cpp report/folded_commands.cpp report/formats.cpp report/html.cpp
  report/junit.cpp report/overview.cpp report/page.cpp report/pivot.cpp report/trigger.cpp
  triage/bug_report.cpp triage/commits.cpp triage/controls.cpp triage/disassembly.cpp
  triage/prober.cpp triage/reach.cpp triage/shrink.cpp triage/triage.cpp
  bisect/bisection.cpp bisect/findings.cpp bisect/history.cpp bisect/search.cpp
  USES pa_family pa::utf8)
target_include_directories(pa_sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# In a batch, GCC takes it for a header, and warns of its file-local types.
set_source_files_properties(run/pool.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

pa_library(pa_audit
  audit/boundaries.cpp audit/calibration.cpp audit/case_space.cpp audit/code_hazards.cpp
  audit/conditions.cpp audit/examiner.cpp audit/fault.cpp audit/fault_search.cpp audit/finding.cpp
  audit/inventory.cpp audit/investigation.cpp audit/length_range.cpp audit/listing.cpp
  audit/loading.cpp audit/ranging.cpp audit/recipes.cpp audit/reduction.cpp audit/request.cpp
  audit/result.cpp audit/rounds.cpp audit/schedule_hazards.cpp audit/session.cpp audit/store.cpp
  audit/symptom.cpp audit/template_instances.cpp audit/units.cpp
  audit/report/assessment.cpp audit/report/formats.cpp audit/report/hazards.cpp
  audit/report/names.cpp audit/report/sections.cpp
  USES pa_sweep pa_hazards)

pa_library(pa_sweep_commands
  audit_command.cpp bisect_command.cpp command.cpp folder_options.cpp report_command.cpp
  run_command.cpp triage_command.cpp
  USES pa_audit pa_intake)

pa_program(pa-sweep main.cpp USES pa_sweep_commands)
