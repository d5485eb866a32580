// The streams of an ORC stripe and their two kinds of runs, read forwards. A copy of any of them
// goes on from the same place, and shares what is decompressed. All throw where the bytes end.
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <vector>

#include "encoded/bits.h"
#include "encoded/chain.h"

namespace zipchain {

class OrcStream {
 public:
  struct Source {
    std::shared_ptr<arrow::io::RandomAccessFile> file;
    std::shared_ptr<arrow::util::Codec> codec;  // null in a file that is not compressed
    int64_t block = 0;                          // the most that a chunk holds
    int64_t offset = 0;
    int64_t length = 0;
  };

  OrcStream() : OrcStream(Source()) {}
  explicit OrcStream(Source source);

  // In one piece, which lasts until the next call.
  const uint8_t* Take(uint64_t size) {
    return size <= rest_.left() ? rest_.Take(size) : Join(size);
  }
  void Skip(uint64_t size);
  std::string TakeRest();

 private:
  class Chunks;

  bool NextChunk();
  const uint8_t* Join(uint64_t size);

  std::shared_ptr<Chunks> chunks_;
  std::shared_ptr<Link<Bytes>> chunk_ = std::make_shared<Link<Bytes>>();
  ByteCursor rest_;
  std::shared_ptr<std::vector<uint8_t>> joined_;
};

// Runs of bytes, each of which is one number or eight.
class OrcByteRuns {
 public:
  OrcByteRuns() = default;
  OrcByteRuns(OrcStream stream, int width) : stream_(std::move(stream)), width_(width) {}

  void Read(int64_t count, uint32_t* out);
  // Returns the sum of what it passes, if the width is one bit.
  int64_t Skip(int64_t count);

 private:
  int64_t Available(int64_t most);

  OrcStream stream_;
  int width_ = 1;
  std::array<uint8_t, 130 + kPadding> run_{};
  int64_t at_ = 0;
  int64_t end_ = 0;
};

// Runs of integers, in version 2.
class OrcIntegerRuns {
 public:
  OrcIntegerRuns() = default;
  OrcIntegerRuns(OrcStream stream, bool is_signed)
      : stream_(std::move(stream)), is_signed_(is_signed) {}

  void Read(int64_t count, int64_t* out);
  void Skip(int64_t count);

 private:
  // The first two are decoded only where they are read.
  enum class Form : uint8_t { kPacked, kSteps, kListed };

  int64_t Available(int64_t most);
  void StartPatched();
  void StartDeltas();
  uint64_t TakeBigEndian(int bytes);
  void TakePacked(int width, int64_t count, int64_t* out);

  OrcStream stream_;
  bool is_signed_ = false;
  Form form_ = Form::kSteps;
  int width_ = 0;
  const uint8_t* packed_ = nullptr;
  uint64_t base_ = 0;
  uint64_t step_ = 0;
  std::vector<int64_t> listed_;
  int64_t at_ = 0;
  int64_t end_ = 0;
};

}  // namespace zipchain
