#include "support/coroutine.hpp"

#include <utility>

namespace pa {
namespace {

/// No std::exception, so that the body's own handlers let it pass.
struct Abandoned {};

}  // namespace

Coroutine::Coroutine(std::function<void(Coroutine&)> body)
    : thread_([this, body = std::move(body)] {
        try {
          await_turn(Party::body);
          if (!is_abandoned_) body(*this);
        } catch (...) {
          thrown_ = std::current_exception();
        }
        has_ended_ = true;
        give_turn(Party::owner);
      }) {}

Coroutine::~Coroutine() {
  is_abandoned_ = true;
  give_turn(Party::body);
  thread_.join();
}

void Coroutine::resume() {
  give_turn(Party::body);
  await_turn(Party::owner);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void Coroutine::pause() {
  give_turn(Party::owner);
  await_turn(Party::body);
  if (is_abandoned_) throw Abandoned();
}

void Coroutine::give_turn(Party to) {
  const std::scoped_lock lock(mutex_);
  turn_ = to;
  turn_changed_.notify_one();
}

void Coroutine::await_turn(Party own) {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return turn_ == own; });
}

}  // namespace pa
