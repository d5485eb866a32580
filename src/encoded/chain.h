// The decompressed parts of a column, as a list that grows at its end. Each cursor holds the link
// that it is in, so a part is decompressed once and goes when the last cursor has left it.
#pragma once

#include <memory>

namespace zipchain {

template <typename Part>
struct Link {
  explicit Link(Part own = {}) : part(std::move(own)) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  // Recursion would overflow the stack on a long list.
  ~Link() {
    while (next.use_count() == 1) next = std::move(next->next);
  }

  Part part;
  std::shared_ptr<Link> next;
};

}  // namespace zipchain
