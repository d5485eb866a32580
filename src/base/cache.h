// Keeps the most recently used values, up to a total cost. Safe to share between threads.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace zipchain {

template <typename Key, typename Value>
class Cache {
 public:
  explicit Cache(int64_t capacity) : capacity_(capacity) {}

  // `load` returns a shared pointer. Threads that want the same key wait for one call of it.
  template <typename Load>
  std::shared_ptr<const Value> Get(const Key& key, int64_t cost, const Load& load) {
    const std::shared_ptr<Slot> slot = Touch(key, cost);
    const std::scoped_lock lock(slot->loading);
    if (!slot->value) slot->value = load();
    return slot->value;
  }

 private:
  struct Slot {
    Key key;
    int64_t cost = 0;
    std::mutex loading;
    std::shared_ptr<const Value> value;
  };
  using Slots = std::list<std::shared_ptr<Slot>>;

  std::shared_ptr<Slot> Touch(const Key& key, int64_t cost) {
    const std::scoped_lock lock(mutex_);
    const auto [place, is_new] = places_.try_emplace(key);
    if (is_new) {
      place->second = slots_.insert(slots_.begin(), std::make_shared<Slot>());
      slots_.front()->key = key;
      slots_.front()->cost = cost;
      used_ += cost;
    } else {
      slots_.splice(slots_.begin(), slots_, place->second);
    }
    for (; used_ > capacity_ && slots_.size() > 1; slots_.pop_back()) {
      used_ -= slots_.back()->cost;
      places_.erase(slots_.back()->key);
    }
    return slots_.front();
  }

  int64_t capacity_;
  int64_t used_ = 0;
  std::mutex mutex_;
  Slots slots_;  // newest first
  std::map<Key, typename Slots::iterator> places_;
};

}  // namespace zipchain
