// What a load says and does, part by part. A table without parts has only kNoPart.
#pragma once

#include <vector>

#include "hashing/hashing.h"

namespace zipchain {

struct PartTally {
  int64_t statements = 0;  // that the input makes, and their digests
  uint64_t digest = 0;
  uint64_t uncompared_digest = 0;
  int64_t held = 0;     // keys in force just before a new snapshot
  int64_t deleted = 0;  // of those
  int64_t lost = 0;     // how many fewer keys are in force at the plan's own instant

  // `uncompared` is a hash of the statement's --no-compare columns, or 0.
  void AddStatement(uint64_t own_digest, uint32_t uncompared) {
    ++statements;
    digest += own_digest;
    if (uncompared != 0) uncompared_digest += Combine(own_digest, uncompared);
  }
  void Add(const PartTally& other, int64_t times = 1) {
    statements += times * other.statements;
    digest += times * other.digest;
    uncompared_digest += times * other.uncompared_digest;
    held += times * other.held;
    deleted += times * other.deleted;
    lost += times * other.lost;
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
  void Add(const PartTallies& other, int64_t times = 1) {
    for (size_t part = 0; part < other.by_part.size(); ++part)
      (*this)[part].Add(other.by_part[part], times);
  }
};

}  // namespace zipchain
