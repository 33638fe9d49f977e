#include "support/task_pool.hpp"

namespace pa {

TaskPool::TaskPool(int threads) {
  for (int i = 0; i < threads; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void TaskPool::push(std::packaged_task<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  has_tasks_.notify_one();
}

void TaskPool::work(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    has_tasks_.wait(lock, stop, [&] { return !tasks_.empty(); });
    if (stop.stop_requested()) return;
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace pa
