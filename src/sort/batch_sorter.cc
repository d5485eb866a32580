#include "sort/batch_sorter.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/endian.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/error.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

using Run = std::function<Batch()>;

// Each run has a piece in memory while they merge. Pieces are cut so that this many fit.
constexpr size_t kFanIn = 128;

// Most keys differ within their first 16 bytes, which compare as two numbers.
struct Key {
  Key(std::string_view key, int32_t of) : whole(key), owner(of) {
    std::memcpy(prefix.data(), key.data(), std::min(key.size(), sizeof prefix));
    for (uint64_t& word : prefix) word = arrow::bit_util::FromBigEndian(word);
  }
  bool operator<(const Key& other) const {
    if (prefix[0] != other.prefix[0]) return prefix[0] < other.prefix[0];
    return prefix[1] != other.prefix[1] ? prefix[1] < other.prefix[1] : whole < other.whole;
  }

  std::array<uint64_t, 2> prefix = {};
  std::string_view whole;
  int32_t owner;
};

// Decides the order on one thread, and leaves the copying of rows to tasks.
class Merger {
 public:
  Merger(const Context& context, std::vector<Run> runs)
      : most_rows_(context.tuning().row_group_rows), most_bytes_(context.memory().batch() / 2) {
    for (Run& run : runs) cursors_.push_back({.next = std::move(run)});
    for (int32_t i = 0; i < std::ssize(cursors_); ++i) {
      if (cursors_[i].Load()) heap_.emplace_back(cursors_[i].key(), i);
    }
    std::ranges::sort(heap_, std::less());
  }

  std::function<Batch()> Next() {
    std::vector<Batch> parts;
    std::vector<std::pair<int32_t, int32_t>> picks;  // a part, and a row of it
    for (int64_t bytes = 0;
         !heap_.empty() && std::ssize(picks) < most_rows_ && bytes < most_bytes_;) {
      Cursor& cursor = cursors_[heap_[0].owner];
      if (cursor.part < 0) {
        cursor.part = static_cast<int32_t>(parts.size());
        parts.emplace_back();
      }
      picks.emplace_back(cursor.part, cursor.at++ - cursor.from);
      bytes += cursor.row_bytes;
      if (cursor.at == cursor.batch->num_rows()) cursor.EndPart(parts);
      if (cursor.at < cursor.batch->num_rows() || cursor.Load()) {
        heap_[0] = {cursor.key(), heap_[0].owner};
      } else {
        heap_[0] = heap_.back();
        heap_.pop_back();
      }
      SiftDown();
    }
    if (picks.empty()) return {};
    for (Cursor& cursor : cursors_) cursor.EndPart(parts);
    return [parts = std::move(parts), picks = std::move(picks)] {
      std::vector<int32_t> starts = {0};
      for (const Batch& part : parts)
        starts.push_back(starts.back() + static_cast<int32_t>(part->num_rows()));
      std::vector<int32_t> order;
      order.reserve(picks.size());
      for (const auto& [part, row] : picks) order.push_back(starts[part] + row);
      return Take(Concatenate(parts), order);
    };
  }

 private:
  struct Cursor {
    Run next;
    Batch batch;
    const arrow::BinaryArray* keys = nullptr;
    int64_t row_bytes = 0;
    int32_t at = 0;
    int32_t from = 0;  // where the rows of `part` start
    int32_t part = -1;

    std::string_view key() const { return keys->GetView(at); }
    bool Load() {
      batch = next();
      if (!batch) return false;
      keys = &KeysOf(*batch);
      row_bytes = BytesOf(*batch) / batch->num_rows();
      at = from = 0;
      return true;
    }
    void EndPart(std::vector<Batch>& parts) {
      if (part >= 0) parts[std::exchange(part, -1)] = batch->Slice(from, at - from);
      from = at;
    }
  };

  void SiftDown() {
    for (size_t at = 0, child = 1; child < heap_.size(); at = child, child = (2 * at) + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
      if (!(heap_[child] < heap_[at])) return;
      std::swap(heap_[at], heap_[child]);
    }
  }

  int64_t most_rows_;
  int64_t most_bytes_;
  std::vector<Cursor> cursors_;
  std::vector<Key> heap_;
};

Tasks<Batch> Merge(const Context& context, std::vector<Batch> held,
                   std::span<const std::shared_ptr<Spool>> spilled) {
  std::vector<Run> runs;
  runs.reserve(held.size() + spilled.size());
  for (Batch& batch : held) {
    runs.emplace_back(
        [batch = std::move(batch)]() mutable { return std::exchange(batch, nullptr); });
  }
  for (const auto& spool : spilled) runs.push_back(spool->Read());
  return [merger = std::make_shared<Merger>(context, std::move(runs))] { return merger->Next(); };
}

// Tells how many of the first runs can be merged at once. That is fewer than kFanIn where a row is
// larger than a piece should be, but always two.
size_t RunsThatFit(const Context& context, std::span<const std::shared_ptr<Spool>> spilled) {
  int64_t room = context.memory().merge_pieces();
  size_t count = 0;
  for (; count < std::min(spilled.size(), kFanIn); ++count) {
    room -= spilled[count]->largest_bytes();
    if (room < 0 && count >= 2) break;
  }
  return count;
}

}  // namespace

BatchSorter::BatchSorter(const Context& context)
    : context_(context), scratch_(std::make_shared<StagedFiles>(context)) {}

void BatchSorter::Add(const Batch& rows, const Array& keys) {
  std::vector<int32_t> all(rows->num_rows());
  std::iota(all.begin(), all.end(), 0);
  Add(rows, all, keys);
}

void BatchSorter::Add(const Batch& rows, std::span<const int32_t> picks, const Array& keys) {
  if (picks.empty()) return;
  const auto& bytes = static_cast<const arrow::BinaryArray&>(*keys);
  std::vector<Key> sorted;
  sorted.reserve(picks.size());
  for (int32_t i = 0; i < std::ssize(picks); ++i) sorted.emplace_back(bytes.GetView(i), i);
  std::ranges::sort(sorted, std::less());
  std::vector<int32_t> order(picks.size());
  std::ranges::transform(sorted, order.begin(), &Key::owner);
  const Array sorted_keys = Take(keys, order);
  for (int32_t& pick : order) pick = picks[pick];
  Batch run =
      Unwrap(Decode(Take(rows, order))->AddColumn(rows->num_columns(), "_zc_key", sorted_keys));

  std::unique_lock lock(mutex_);
  held_bytes_ += BytesOf(*run);
  held_.push_back(std::move(run));
  if (held_bytes_ < context_.memory().sorted_rows()) return;
  std::vector<Batch> full = std::exchange(held_, {});
  held_bytes_ = 0;
  lock.unlock();
  auto spool = Spill(Merge(context_, std::move(full), {}));
  lock.lock();
  spilled_.push_back(std::move(spool));
}

std::shared_ptr<Spool> BatchSorter::Spill(const Tasks<Batch>& sorted) const {
  std::shared_ptr<Spool> spool;
  while (const auto task = sorted()) {
    context_.CheckInterrupt();
    const Batch batch = task();
    if (!spool) spool = std::make_shared<Spool>(scratch_, batch->schema(), false);
    // FirstBytes may give half as much again.
    const int64_t piece_bytes = (context_.memory().merge_pieces() / int64_t{kFanIn} * 2 / 3) + 1;
    for (int64_t done = 0; done < batch->num_rows();) {
      const Batch piece = FirstBytes(batch->Slice(done), piece_bytes);
      spool->Add(*piece);
      done += piece->num_rows();
    }
  }
  spool->Close();
  return spool;
}

Tasks<Batch> BatchSorter::Finish() {
  for (size_t fit = 0; (fit = RunsThatFit(context_, spilled_)) < spilled_.size();) {
    const size_t count = std::min(fit, spilled_.size() - fit + 1);
    spilled_.push_back(Spill(Merge(context_, {}, std::span(spilled_).first(count))));
    spilled_.erase(spilled_.begin(), spilled_.begin() + static_cast<int64_t>(count));
  }
  return Merge(context_, std::exchange(held_, {}), std::exchange(spilled_, {}));
}

const arrow::BinaryArray& KeysOf(const arrow::RecordBatch& sorted) {
  return static_cast<const arrow::BinaryArray&>(*sorted.columns().back());
}

Batch WithoutKeys(const Batch& sorted) {
  return Unwrap(sorted->RemoveColumn(sorted->num_columns() - 1));
}

}  // namespace zipchain
