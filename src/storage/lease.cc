#include "storage/lease.h"

#include <atomic>
#include <condition_variable>
#include <thread>

#include "base/error.h"

namespace zipchain {
namespace {

using Clock = std::chrono::steady_clock;

class TimedLease final : public Lease {
 public:
  TimedLease(FileTree& tree, const std::string& folder, std::chrono::milliseconds term)
      : tree_(tree),
        name_(Child(folder, Cat(kLeaseName, "-", Hex(RandomBits())))),
        term_(term),
        held_until_(Clock::now() + SafeTerm()) {
    Renew();
    renewer_ = std::jthread([this](const std::stop_token& stop) { KeepRenewing(stop); });
  }

  ~TimedLease() override {
    renewer_ = {};
    BestEffort([&] { tree_.Remove(name_); });
  }

  bool IsHeld() const override { return Clock::now() < held_until_.load(); }

  // Removes the dead files that it meets.
  bool HasRival() const {
    const int64_t now = tree_.Stat(name_).value_or(FileInfo()).modified;
    for (const std::string& entry : tree_.List(Parent(name_))) {
      const std::string name = Child(Parent(name_), entry);
      if (name == name_ || !entry.starts_with(Cat(kLeaseName, "-"))) continue;
      const auto info = tree_.Stat(name);
      if (info && std::chrono::microseconds(now - info->modified) <= term_) return true;
      tree_.Remove(name);
    }
    return false;
  }

 private:
  Clock::duration SafeTerm() const { return term_ * 3 / 4; }

  void Renew() {
    const Clock::time_point began = Clock::now();
    tree_.Write(name_, "A running zipchain has this folder.\n");
    // A write that landed too late may have come after another contender found the file dead.
    if (IsHeld()) held_until_ = began + SafeTerm();
  }

  void KeepRenewing(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    while (!stopped.wait_for(lock, stop, term_ / 5, [&] { return stop.stop_requested(); }) &&
           IsHeld())
      BestEffort([&] { Renew(); });
  }

  FileTree& tree_;
  std::string name_;
  std::chrono::milliseconds term_;
  std::atomic<Clock::time_point> held_until_;
  std::jthread renewer_;
};

}  // namespace

std::unique_ptr<Lease> TryTimedLease(FileTree& tree, const std::string& folder,
                                     std::chrono::milliseconds term) {
  auto lease = std::make_unique<TimedLease>(tree, folder, term);
  if (lease->HasRival()) return nullptr;
  return lease;
}

std::unique_ptr<Lease> AwaitLease(const Context& context, FileTree& tree,
                                  const std::string& folder) {
  const std::chrono::milliseconds longest(context.tuning().lease_wait_ms);
  const Clock::time_point began = Clock::now();
  for (int tries = 0;; ++tries) {
    if (auto lease = tree.TryLease(folder)) return lease;
    if (Clock::now() - began >= longest) {
      throw Error(ErrorKind::kLostRace,
                  Cat("another publish still has the lease in ", tree.Locate(folder),
                      "; nothing was changed, so let it end or stop it, and publish again"));
    }
    context.Report("waiting for another publish", 0, 1);
    context.CheckInterrupt();
    // Random pauses part two contenders that keep seeing each other.
    std::this_thread::sleep_for(
        std::chrono::milliseconds(RandomBits() % (16U << std::min(tries, 6))));
  }
}

}  // namespace zipchain
