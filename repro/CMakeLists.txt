# What pa-sweep may use as well.
pa_library(pa_case
  case/access.cpp case/case.cpp case/choices.cpp case/command.cpp case/fields.cpp case/record.cpp
  case/record_json.cpp case/runtime_message.cpp case/spelling.cpp
  USES pa_support pa_command_line nlohmann_json::nlohmann_json)
pa_library(pa_source binary/aiter_choice.cpp binary/git.cpp binary/source.cpp USES pa_case)

pa_library(pa_elf binary/amd_code_object.cpp binary/elf.cpp
  USES pa_support nlohmann_json::nlohmann_json)
pa_library(pa_sim_module device/sim_module.cpp USES pa_elf pa_sim)
