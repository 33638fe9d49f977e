// A function that can pause in the middle of any call. It has a thread for its stack, but it and
// its owner never run at the same time, so they share data without locks.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace pa {

class Coroutine {
 public:
  /// `body` starts at the first resume().
  explicit Coroutine(std::function<void(Coroutine&)> body);
  /// Unwinds a body that has not ended.
  ~Coroutine();

  /// Runs the body until it pauses or ends. Throws what the body throws.
  void resume();
  /// For the body: returns at the next resume().
  void pause();
  bool has_ended() const { return has_ended_; }

 private:
  enum class Party { owner, body };

  void give_turn(Party to);
  void await_turn(Party own);

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  Party turn_ = Party::owner;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  std::exception_ptr thrown_;
  std::thread thread_;
};

}  // namespace pa
