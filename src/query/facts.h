// The facts of a join, which are read twice: for their keys and times, and then whole. They are
// numbered from 0 in the order of the input.
#pragma once

#include "base/parallel.h"
#include "input/opened_input.h"
#include "sort/record_sorter.h"
#include "table/log/state.h"

namespace zipchain {

struct Fact {
  uint64_t hash_high = 0;
  uint64_t hash_low = 0;
  Instant instant = 0;
  int64_t number = 0;

  KeyHash key() const { return {hash_high, static_cast<uint32_t>(hash_low)}; }
};

struct FactBatch {
  int64_t first = 0;
  int64_t count = 0;
  std::vector<Array> values;
};

class FactSource {
 public:
  FactSource(const Context& context, const TableState& state, const Input& input,
             const JoinOptions& options);

  arrow::FieldVector fields() const;

  // Leaves out those with no key or no time, which match nothing. Returns the times' bounds.
  Bounds<Instant> ReadKeys(RecordSorter<Fact>& facts);
  // Of all the facts, after ReadKeys.
  int64_t count() const { return count_; }
  Tasks<FactBatch> ReadWhole() const;

 private:
  std::vector<Fact> FactsIn(const InputBatch& batch, int64_t first) const;

  Context context_;
  TimeModel time_model_;
  uint64_t seed_;
  std::vector<Column> key_;
  Column at_;
  Zone zone_;
  OpenedInput source_;
  std::vector<Column> columns_;
  int64_t count_ = 0;
};

}  // namespace zipchain
