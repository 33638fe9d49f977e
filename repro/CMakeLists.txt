pa_library(pa_elf binary/elf.cpp USES pa_support nlohmann_json::nlohmann_json)
