// Divides --memory-limit. Every share is in bytes.
//
// Each share is a ceiling. Those that one command holds add up to about the limit:
//
//   load            kept_stream + known_rows + main_sort + 5 side_sort + index_file + batches
//   … completing    kept_stream + 3 completed_rows + 2 side_sort + index_file + batches
//   compact         sorted_rows + merge_pieces + 2 side_sort + ends_cache + batches
//   join            kept_stream + 3 join_sort + ends_cache + batches
//   … laying out    kept_stream + join_sort + 5 shuffled_rows + output_stripe + batches
//   read, publish   sorted_rows + merge_pieces + ends_cache + output_stripe + batches
//   timeline        3 sorted_rows + 2 merge_pieces + held_histories + output_stripe + batches
//
// `batches` are two for each thread. The program and its libraries come on top.
#pragma once

#include <algorithm>
#include <cstdint>

namespace zipchain {

class MemoryPlan {
 public:
  static constexpr int64_t kLeastLimit = int64_t{16} << 20;

  MemoryPlan(int64_t limit, int threads) : limit_(limit), threads_(threads) {}

  // A worker holds a row group being decoded and another being encoded.
  static int ThreadsFed(int64_t limit, int wanted) {
    return static_cast<int>(std::clamp<int64_t>(limit / (int64_t{96} << 20), 1, wanted));
  }
  int64_t limit() const { return limit_; }

  static constexpr int64_t kLargestBatch = int64_t{48} << 20;

  // One batch of rows, decoded.
  int64_t batch() const {
    return std::clamp<int64_t>(limit_ / 16 / threads_, 1 << 12, kLargestBatch);
  }
  // The text that is parsed into one batch.
  int64_t text_block() const { return batch() / 4; }
  // Of a stream or of JSON, which may be read again; the rest is spooled, or parsed again.
  int64_t kept_stream() const { return limit_ / 5; }
  // Of the messages that follow has not committed yet; the rest is spooled.
  int64_t kept_messages() const { return limit_ / 32; }
  int64_t known_rows() const { return limit_ / 100 * 30; }
  // For a record of every row, and for each list of some rows beside that.
  int64_t main_sort() const { return limit_ / 4; }
  int64_t side_sort() const { return limit_ / 32; }
  // The stored rows from which partial ones are completed at a time, within what one batch can
  // hold.
  int64_t completed_rows() const { return std::min(limit_ / 6, int64_t{1} << 30); }
  int64_t index_file() const { return limit_ / 16; }
  // Every thread may be spilling this much while the next share fills.
  int64_t sorted_rows() const { return limit_ * 2 / 5 / (threads_ + 1); }
  // For the pieces at hand of all the runs in a merge.
  int64_t merge_pieces() const { return limit_ / 8; }
  int64_t ends_cache() const { return limit_ / 8; }
  int64_t join_sort() const { return limit_ / 6; }
  // For each of: the rows being dealt, those that stay in memory, and a bucket being read.
  int64_t shuffled_rows() const { return limit_ / 16; }
  // For the tables of a timeline that are small enough to be held whole.
  int64_t held_histories() const { return limit_ / 8; }
  int64_t output_stripe() const { return limit_ / 8; }
  // For the buffers of a file of very many columns, whose batches are then of few rows.
  int64_t output_columns() const { return (limit_ / 4 * 3) + (int64_t{96} << 20); }
  int64_t churn_sample() const { return limit_ / 4; }
  // A key's statements are folded together, when the sorters are done with their shares.
  int64_t one_key() const { return (limit_ / 16 * 10) + (int64_t{160} << 20); }

 private:
  int64_t limit_;
  int threads_;
};

}  // namespace zipchain
