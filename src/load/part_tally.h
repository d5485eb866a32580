// What a load says and does, part by part. A table without parts has only kNoPart.
#pragma once

#include <vector>

#include "history/statement.h"

namespace zipchain {

struct PartTally {
  int64_t statements = 0;  // that the input makes, and their digests
  uint64_t digest = 0;
  uint64_t uncompared_digest = 0;
  int64_t held = 0;     // keys in force just before a new snapshot
  int64_t deleted = 0;  // of those
  int64_t lost = 0;     // how many fewer keys are in force at the plan's own instant

  void Add(const PartTally& other) {
    statements += other.statements;
    digest += other.digest;
    uncompared_digest += other.uncompared_digest;
    held += other.held;
    deleted += other.deleted;
    lost += other.lost;
  }
};

struct PartTallies {
  std::vector<PartTally> by_part;

  PartTally& operator[](size_t part) {
    if (part >= by_part.size()) by_part.resize(part + 1);
    return by_part[part];
  }
  PartTally Of(size_t part) const { return part < by_part.size() ? by_part[part] : PartTally(); }
  PartTally Sum() const {
    PartTally sum;
    for (const PartTally& part : by_part) sum.Add(part);
    return sum;
  }
  void Add(const PartTallies& other) {
    for (size_t part = 0; part < other.by_part.size(); ++part)
      (*this)[part].Add(other.by_part[part]);
  }
};

}  // namespace zipchain
