// The least and the greatest of some values. Empty until it includes one.
#pragma once

#include <algorithm>
#include <limits>

namespace zipchain {

template <typename T>
struct Bounds {
  T least = std::numeric_limits<T>::max();
  T most = std::numeric_limits<T>::min();

  bool operator==(const Bounds&) const = default;
  bool empty() const { return least > most; }
  bool Holds(T value) const { return least <= value && value <= most; }
  bool Meets(const Bounds& other) const { return least <= other.most && other.least <= most; }
  void Include(T value) { Include({value, value}); }
  void Include(const Bounds& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }
};

}  // namespace zipchain
