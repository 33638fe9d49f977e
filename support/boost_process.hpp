// Boost.Process v1, whose headers moved in 1.86. Slow to compile: include it from few files.
#pragma once

#define BOOST_PROCESS_USE_STD_FS
#include <algorithm>  // Boost.Process 1.81 needs this and <utility>, and includes neither.
#include <string>
#include <utility>
#include <vector>

#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/posix.hpp>
namespace bp = boost::process::v1;
#else
#include <boost/process/child.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/posix.hpp>
namespace bp = boost::process;
#endif

namespace pa {

/// A program's path and its arguments, for bp::child. Boost's own `args` takes front() of each
/// word, which aborts on an empty one where the standard library checks its preconditions.
class Argv : public bp::extend::handler {
 public:
  explicit Argv(std::vector<std::string> words) : words_(std::move(words)) {}

  template <class Executor>
  void on_setup(Executor& executor) {
    pointers_.clear();
    for (std::string& word : words_) pointers_.push_back(word.data());
    pointers_.push_back(nullptr);
    executor.exe = pointers_.front();
    executor.cmd_line = pointers_.data();
  }

 private:
  std::vector<std::string> words_;
  std::vector<char*> pointers_;
};

}  // namespace pa
