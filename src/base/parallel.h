// The two shapes of parallel work: a crew that shares a job, and an ordered pipeline.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/context.h"

namespace zipchain {

// Calls body(worker, item) for the items that `next` gives, in order and one call at a time, until
// it gives none. Of several errors the earliest item's is thrown, so that messages repeat.
template <typename Next, typename Body>
void ForEachParallel(const Context& context, Next&& next, const Body& body) {
  constexpr std::chrono::milliseconds kInterruptPoll(50);
  std::timed_mutex mutex;
  int64_t handed_out = 0;
  int64_t failed_item = 0;
  std::exception_ptr failure;
  const auto work = [&](int worker) {
    int64_t number = 0;
    try {
      while (true) {
        // `next` may wait for a server, and Python shows an interrupt only to the caller's thread.
        std::unique_lock lock(mutex, std::defer_lock);
        do {
          context.CheckInterrupt();
        } while (!lock.try_lock_until(std::chrono::system_clock::now() + kInterruptPoll));
        if (failure) return;
        number = handed_out++;
        auto item = next();
        lock.unlock();
        if (!item) return;
        body(worker, *item);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (failure && failed_item < number) return;
      failure = std::current_exception();
      failed_item = number;
    }
  };
  {
    std::vector<std::jthread> crew;
    for (int worker = 1; worker < context.threads(); ++worker) crew.emplace_back(work, worker);
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

// Gives 0 ... count - 1 to ForEachParallel.
inline auto Counter(int64_t count) {
  return
      [count, i = int64_t{0}]() mutable { return i < count ? std::optional(i++) : std::nullopt; };
}

// Gives the next task, or an empty function at the end.
template <typename T>
using Tasks = std::function<std::function<T()>()>;

// The tasks body(0) ... body(count - 1).
template <typename Body, typename T = std::invoke_result_t<Body, int64_t>>
Tasks<T> CountedTasks(int64_t count, Body body) {
  auto shared = std::make_shared<Body>(std::move(body));
  return [count, shared, next = int64_t{0}]() mutable -> std::function<T()> {
    if (next == count) return {};
    return [shared, i = next++] { return (*shared)(i); };
  };
}

// Adds a step to each task, which runs on the same thread.
template <typename From, typename Step, typename To = std::invoke_result_t<Step, From>>
Tasks<To> Then(Tasks<From> tasks, Step step) {
  auto shared = std::make_shared<Step>(std::move(step));
  return [tasks = std::move(tasks), shared]() -> std::function<To()> {
    auto task = tasks();
    if (!task) return {};
    return [task = std::move(task), shared] { return (*shared)(task()); };
  };
}

// Calls body(worker, result) for each task, in no order.
template <typename T, typename Body>
void ForEachResult(const Context& context, const Tasks<T>& tasks, const Body& body) {
  ForEachParallel(
      context,
      [&] {
        auto task = tasks();
        return task ? std::optional(std::move(task)) : std::nullopt;
      },
      [&](int worker, const std::function<T()>& task) { body(worker, task()); });
}

// Runs tasks on all threads and gives their results in order, staying only a few ahead.
template <typename T>
class Pipeline {
 public:
  Pipeline(Context context, Tasks<T> tasks)
      : context_(std::move(context)), tasks_(std::move(tasks)) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  std::optional<T> Next() {
    context_.CheckInterrupt();
    if (context_.threads() == 1) {
      const auto task = tasks_();
      return task ? std::optional<T>(task()) : std::nullopt;
    }
    while (!exhausted_ && std::ssize(results_) <= context_.threads()) Start();
    if (results_.empty()) return std::nullopt;
    std::future<T> oldest = std::move(results_.front());
    results_.pop_front();
    return oldest.get();
  }

 private:
  void Start() {
    auto task = tasks_();
    exhausted_ = !task;
    if (exhausted_) return;
    const std::scoped_lock lock(mutex_);
    results_.push_back(waiting_.emplace_back(std::move(task)).get_future());
    if (std::ssize(crew_) < context_.threads()) {
      crew_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
    }
    wake_.notify_one();
  }

  void Work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
      std::packaged_task<T()> task = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      task();
      task = {};
      lock.lock();
    }
  }

  Context context_;
  Tasks<T> tasks_;
  bool exhausted_ = false;
  std::deque<std::future<T>> results_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::packaged_task<T()>> waiting_;
  std::vector<std::jthread> crew_;  // last, so that it is joined before the rest goes
};

}  // namespace zipchain
