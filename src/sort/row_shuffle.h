// Puts rows in an order that is known beforehand, in bounded memory and with no comparing: each is
// dealt to the bucket of its number, and a bucket is later read whole and laid out. So a row goes
// to the disk once, unless its bucket outgrows memory and is dealt again.
#pragma once

#include "storage/staged_files.h"
#include "values/arrays.h"

namespace zipchain {

struct ShuffledRows {
  std::shared_ptr<const arrow::BufferVector> owner;
  std::vector<std::string_view> rows;  // empty for a number that got none
};

class RowShuffle {
 public:
  // For the numbers [0, count), each at most once.
  RowShuffle(const Context& context, int64_t count);
  // Each bucket has 2 ^ `shift` numbers.
  RowShuffle(const Context& context, int64_t count, int shift);

  // Each worker may call this from its own thread.
  void Add(int worker, int64_t number, std::string_view row);

  // After the last Add: the rows of the next one to `most` numbers, and about a batch at most.
  ShuffledRows Next(int64_t most);

 private:
  // Rows, each after its number within the bucket and its size.
  struct Chunk {
    std::shared_ptr<arrow::Buffer> held;  // or else in its worker's file
    int64_t offset = 0;
    int64_t size = 0;
  };
  struct Bucket {
    std::string filling;
    std::vector<Chunk> chunks;
  };
  struct Hand {
    std::vector<Bucket> buckets;
    int64_t held = 0;
    std::string name;
    OutputBytes out;
    InputBytes in;
    int64_t written = 0;
  };

  void Close(Hand& hand, Bucket& bucket);
  void Seal();
  void LoadNextBucket();

  Context context_;
  int64_t count_;
  int shift_;  // from a number to its bucket
  size_t chunk_bytes_;
  StagedFiles scratch_;
  std::vector<Hand> hands_;  // one for each worker

  int64_t next_ = 0;
  int64_t bucket_end_ = 0;
  ShuffledRows loaded_;                // of the bucket at hand,
  std::unique_ptr<RowShuffle> dealt_;  // or this if it is too large
};

}  // namespace zipchain
