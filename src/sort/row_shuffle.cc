#include "sort/row_shuffle.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/check.h"
#include "base/error.h"

namespace zipchain {
namespace {

constexpr int kBucketBits = 9;
constexpr int64_t kLargestChunk = 1 << 18;

struct RowHead {
  uint32_t number;
  uint32_t size;
};

template <typename Visit>
void ForEachRow(const arrow::Buffer& chunk, const Visit& visit) {
  for (std::string_view rest(chunk); !rest.empty();) {
    RowHead head{};
    std::memcpy(&head, rest.data(), sizeof head);
    visit(head.number, rest.substr(sizeof head, head.size));
    rest.remove_prefix(sizeof head + head.size);
  }
}

int BitsOf(int64_t number) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(number)));
}

}  // namespace

// A bucket has enough numbers for a batch, and few enough for RowHead.
RowShuffle::RowShuffle(const Context& context, int64_t count)
    : RowShuffle(context, count, std::clamp(BitsOf(count) - kBucketBits, 12, 32)) {}

RowShuffle::RowShuffle(const Context& context, int64_t count, int shift)
    : context_(context),
      count_(count),
      shift_(shift),
      chunk_bytes_(
          std::min(context.memory().shuffled_rows() / context.threads() / ((count >> shift) + 1),
                   kLargestChunk)),
      scratch_(context),
      hands_(context.threads()) {
  for (Hand& hand : hands_) hand.buckets.resize((count >> shift_) + 1);
}

void RowShuffle::Add(int worker, int64_t number, std::string_view row) {
  Invariant(number >= 0 && number < count_ && next_ == 0, "a shuffle has room for each row");
  Hand& hand = hands_[worker];
  Bucket& bucket = hand.buckets[number >> shift_];
  const RowHead head{static_cast<uint32_t>(number - (number >> shift_ << shift_)),
                     static_cast<uint32_t>(row.size())};
  if (bucket.filling.size() + sizeof head + row.size() > chunk_bytes_) Close(hand, bucket);
  if (bucket.filling.empty()) bucket.filling.reserve(chunk_bytes_);
  bucket.filling.append(reinterpret_cast<const char*>(&head), sizeof head).append(row);
  if (bucket.filling.size() <= chunk_bytes_) return;
  Close(hand, bucket);
  bucket.filling.shrink_to_fit();
}

void RowShuffle::Close(Hand& hand, Bucket& bucket) {
  const int64_t size = std::ssize(bucket.filling);
  if (size == 0) return;
  if (hand.held + size <= context_.memory().shuffled_rows() / context_.threads()) {
    bucket.chunks.push_back({.held = arrow::Buffer::FromString(bucket.filling), .size = size});
    hand.held += size;
  } else {
    if (!hand.out) hand.out = scratch_.storage().Create(hand.name = scratch_.NewName("", ".rows"));
    Check(hand.out->Write(bucket.filling));
    bucket.chunks.push_back({.offset = hand.written, .size = size});
    hand.written += size;
  }
  bucket.filling.clear();
}

void RowShuffle::Seal() {
  for (Hand& hand : hands_) {
    for (Bucket& bucket : hand.buckets) {
      Close(hand, bucket);
      bucket.filling.shrink_to_fit();
    }
    if (!hand.out) continue;
    Check(hand.out->Close());
    hand.in = scratch_.storage().Open(hand.name, Access::kBulk);
  }
}

void RowShuffle::LoadNextBucket() {
  const int64_t numbers = std::min(count_ - next_, int64_t{1} << shift_);
  bucket_end_ = next_ + numbers;
  loaded_ = {};
  dealt_.reset();
  int64_t bytes = numbers * int64_t{sizeof(std::string_view)};
  for (const Hand& hand : hands_) {
    for (const Chunk& chunk : hand.buckets[next_ >> shift_].chunks) bytes += chunk.size;
  }
  if (bytes > context_.memory().shuffled_rows() && numbers > 1) {
    const int bits = std::min(BitsOf(bytes / context_.memory().shuffled_rows()) + 1, kBucketBits);
    dealt_ = std::make_unique<RowShuffle>(context_.OnOneThread(), numbers,
                                          std::max(BitsOf(numbers - 1) - bits, 0));
  } else {
    loaded_.rows.resize(numbers);
  }
  const auto owner = std::make_shared<arrow::BufferVector>();
  for (Hand& hand : hands_) {
    for (const Chunk& chunk : std::exchange(hand.buckets[next_ >> shift_].chunks, {})) {
      context_.CheckInterrupt();
      const auto rows = chunk.held ? chunk.held : Unwrap(hand.in->ReadAt(chunk.offset, chunk.size));
      if (rows->size() != chunk.size) Fail("the temporary file ", hand.name, " was cut short");
      if (dealt_) {
        ForEachRow(*rows, [&](int64_t at, std::string_view row) { dealt_->Add(0, at, row); });
      } else {
        ForEachRow(*rows, [&](int64_t at, std::string_view row) { loaded_.rows.at(at) = row; });
        owner->push_back(rows);
      }
    }
  }
  loaded_.owner = owner;
}

ShuffledRows RowShuffle::Next(int64_t most) {
  Invariant(next_ < count_ && most > 0, "a shuffle gives no more rows than it has");
  if (next_ == 0) Seal();
  if (next_ == bucket_end_) LoadNextBucket();
  ShuffledRows some = dealt_ ? dealt_->Next(most) : ShuffledRows{loaded_.owner};
  if (!dealt_) {
    int64_t room = context_.memory().batch() / 4;
    for (const std::string_view row : std::span(loaded_.rows).last(bucket_end_ - next_)) {
      some.rows.push_back(row);
      if ((room -= std::ssize(row)) <= 0 || std::ssize(some.rows) == most) break;
    }
  }
  next_ += std::ssize(some.rows);
  return some;
}

}  // namespace zipchain
