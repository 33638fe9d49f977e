pa_library(pa_support
  files.cpp fmt.cpp log.cpp parallel.cpp posix.cpp process.cpp sha256.cpp text.cpp toml.cpp
  USES pa::fmt pa::spdlog pa::toml pa::md Boost::headers Threads::Threads)
