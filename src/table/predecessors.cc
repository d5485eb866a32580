#include "table/predecessors.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "base/error.h"
#include "hashing/hashing.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

// Whether two values of this type may differ and still have one hash.
bool HasSeveralForms(const arrow::DataType& type) {
  return type.id() == arrow::Type::MAP || arrow::is_floating(type.id()) ||
         std::ranges::any_of(type.fields(),
                             [](const auto& field) { return HasSeveralForms(*field->type()); });
}

// Whether an equal hash shows that another row has this very value.
bool HashSettles(const arrow::Array& values, int64_t row) {
  if (values.IsNull(row)) return true;
  if (!arrow::is_floating(values.type_id())) return !HasSeveralForms(*values.type());
  const double value = values.type_id() == arrow::Type::FLOAT
                           ? values.data()->GetValues<float>(1)[row]
                           : values.data()->GetValues<double>(1)[row];
  return value != 0 && !std::isnan(value);
}

}  // namespace

// The work on one batch of successors. ReadGroup may be called from several threads.
class PredecessorReader::Rebuilding {
 public:
  Rebuilding(PredecessorReader& reader, const arrow::RecordBatch& successors)
      : reader_(reader),
        successors_(ValuesOf(successors)),
        fingerprints_(reader.definition_.Fingerprints(reader.ByDefinition(successors))),
        columns_(successors_.size()) {
    for (size_t i = 0; i < reader.wanted_; ++i) {
      const Column& column = reader.columns_[i];
      columns_[i].is_hashed =
          column.compared || (reader.definition_.IsKey(reader.places_[i]) && !column.nocase);
      columns_[i].has_doubts = !columns_[i].is_hashed || HasSeveralForms(*column.type);
    }
  }

  bool is_full() const { return bytes_ > reader_.context_.memory().batch(); }

  // `first` is the number that the group's first version has among those of all groups.
  void ReadGroup(const Predecessors& old, int32_t first) {
    const auto file = reader_.store_.Open(*old.file);
    // What each copy's fingerprint still lacks to be the old row's.
    std::vector<uint64_t> lacking(old.places.size());
    for (size_t i = 0; i < lacking.size(); ++i)
      lacking[i] = old.fingerprints[i] - fingerprints_[old.successors[i]];
    auto unmatched = std::ssize(lacking) - std::ranges::count(lacking, 0);

    for (const size_t column : BusiestFirst()) {
      const bool may_match = unmatched > 0 && reader_.columns_[column].compared;
      if (!may_match && !columns_[column].has_doubts) continue;
      ReadValues read{.first = first};
      std::vector<int32_t> places;
      for (int32_t i = 0; i < std::ssize(lacking); ++i) {
        if ((!may_match || lacking[i] == 0) && !IsInDoubt(column, old.successors[i])) continue;
        read.rows.push_back(i);
        places.push_back(old.places[i]);
      }
      if (places.empty()) continue;
      read.values = Decode(file->ReadColumns(old.group, {reader_.columns_[column]}, places)[0]);
      // A column that is in no doubt and has no other hash adds nothing to the copies.
      const bool differs = may_match && PutIn(column, read, old, lacking);
      if (differs) unmatched = std::ssize(lacking) - std::ranges::count(lacking, 0);
      if (column < reader_.wanted_ && (differs || columns_[column].has_doubts))
        Keep(column, std::move(read));
    }
  }

  // `sources` has the successor of each version of all groups, and `kept` the versions to give.
  Array Assemble(size_t column, std::vector<int32_t> sources, std::span<const int32_t> kept) const {
    const std::vector<ReadValues>& reads = columns_[column].reads;
    arrow::ArrayVector parts = {reads.empty() ? successors_[column] : Decode(successors_[column])};
    for (auto next = static_cast<int32_t>(parts[0]->length()); const ReadValues& read : reads) {
      parts.push_back(read.values);
      for (const int32_t row : read.rows) sources[read.first + row] = next++;
    }
    std::vector<int32_t> picks(kept.size());
    std::ranges::transform(kept, picks.begin(), [&](int32_t version) { return sources[version]; });
    return Take(reads.empty() ? parts[0] : Unwrap(arrow::Concatenate(parts)), picks);
  }

 private:
  // The stored values of one column, for some versions of one group.
  struct ReadValues {
    int32_t first = 0;
    std::vector<int32_t> rows;
    Array values;
  };

  struct ColumnState {
    bool is_hashed = true;    // in the fingerprint or in the key's hash
    bool has_doubts = false;  // whether some rows may need reading even if they match
    std::once_flag has_hashes;
    std::vector<uint64_t> hashes;  // of the successors
    std::vector<ReadValues> reads;
  };

  std::vector<size_t> BusiestFirst() const {
    const std::vector<int64_t> counts(reader_.differences_.begin(), reader_.differences_.end());
    std::vector<size_t> order(counts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t column) { return counts[column]; });
    return order;
  }

  bool IsInDoubt(size_t column, int32_t successor) const {
    return columns_[column].has_doubts &&
           (!columns_[column].is_hashed || !HashSettles(*successors_[column], successor));
  }

  // Swaps the successors' hashes of a column for those that were read. Returns whether any differs.
  bool PutIn(size_t column, const ReadValues& read, const Predecessors& old,
             std::vector<uint64_t>& lacking) {
    const uint64_t seed = ColumnSeed(reader_.definition_.seed, reader_.columns_[column].id);
    ColumnState& state = columns_[column];
    std::call_once(state.has_hashes, [&] { state.hashes = HashesOf(*successors_[column], seed); });
    int64_t differences = 0;
    for (size_t i = 0; const uint64_t hash : HashesOf(*read.values, seed)) {
      const int32_t row = read.rows[i++];
      const uint64_t change = hash - state.hashes[old.successors[row]];
      lacking[row] -= change;
      differences += change != 0 ? 1 : 0;
    }
    reader_.differences_[column] += differences;
    return differences > 0;
  }

  void Keep(size_t column, ReadValues read) {
    bytes_ += BytesOf(*read.values);
    const std::scoped_lock lock(mutex_);
    columns_[column].reads.push_back(std::move(read));
  }

  PredecessorReader& reader_;
  std::vector<Array> successors_;
  std::vector<uint64_t> fingerprints_;
  std::vector<ColumnState> columns_;
  std::mutex mutex_;
  std::atomic<int64_t> bytes_ = 0;
};

PredecessorReader::PredecessorReader(Context context, const TableDefinition& definition,
                                     const RowStore& store, const std::vector<Column>& wanted)
    : context_(std::move(context)),
      definition_(definition),
      store_(store),
      wanted_(wanted.size()),
      columns_(wanted) {
  std::vector<bool> is_wanted(definition.columns.size());
  for (const Column& column : wanted) {
    const auto place = definition.Find(column.name);
    Invariant(place.has_value(), "the wanted columns are the table's");
    places_.push_back(*place);
    is_wanted[*place] = true;
  }
  for (size_t i = 0; i < is_wanted.size(); ++i) {
    if (is_wanted[i] || !(definition.columns[i].compared || definition.IsKey(i))) continue;
    columns_.push_back(definition.columns[i]);
    places_.push_back(i);
  }
  differences_ = std::vector<std::atomic<int64_t>>(columns_.size());
}

std::vector<Array> PredecessorReader::ByDefinition(const arrow::RecordBatch& successors) const {
  std::vector<Array> values(definition_.columns.size());
  for (int i = 0; const size_t place : places_) values[place] = successors.column(i++);
  return values;
}

std::vector<KeyHash> PredecessorReader::KeysOf(const arrow::RecordBatch& successors) const {
  return definition_.HashKeysOf(ByDefinition(successors));
}

Batch PredecessorReader::Read(const arrow::RecordBatch& successors,
                              std::vector<Predecessors>& groups) {
  std::vector<int32_t> sources;
  std::vector<int32_t> firsts;
  for (const Predecessors& old : groups) {
    firsts.push_back(static_cast<int32_t>(sources.size()));
    Append(sources, old.successors);
  }
  Rebuilding rebuilding(*this, successors);
  int64_t begun = 0;
  ForEachParallel(
      context_,
      [&] {
        return begun == std::ssize(groups) || rebuilding.is_full() ? std::nullopt
                                                                   : std::optional(begun++);
      },
      [&](int /*worker*/, int64_t group) { rebuilding.ReadGroup(groups[group], firsts[group]); });

  std::vector<RowInterval> intervals;
  for (const Predecessors& old : std::span(groups).first(begun)) Append(intervals, old.intervals);
  groups.erase(groups.begin(), groups.begin() + begun);
  if (intervals.empty()) return nullptr;
  // In order of row, later steps find them sorted.
  std::vector<int32_t> kept(intervals.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::sort(kept, {}, [&](int32_t version) { return intervals[version]; });
  std::ranges::sort(intervals);
  std::vector<Array> values(wanted_);
  ForEachParallel(context_, Counter(std::ssize(values)), [&](int /*worker*/, int64_t column) {
    values[column] = rebuilding.Assemble(column, sources, kept);
  });
  return WithIntervals({columns_.begin(), columns_.begin() + std::ssize(values)}, values,
                       intervals);
}

}  // namespace zipchain
