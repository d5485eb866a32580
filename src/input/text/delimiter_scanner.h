// Finds the bytes that mean something in delimited text, 64 at a time.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace zipchain {

// Bytes may repeat.
using DelimiterSet = std::array<char, 4>;

// Sets a bit for each byte of the text that is in the set, in a word for every 64 or fewer.
using DelimiterFinder = void (*)(std::string_view text, const DelimiterSet& set, uint64_t* words);

// Those that this processor can run. The first is the portable one, and the last the fastest.
const std::vector<DelimiterFinder>& DelimiterFinders();

class DelimiterScanner {
 public:
  DelimiterScanner(std::string_view text, const DelimiterSet& set) : text_(text), set_(set) {}

  // The marks among the bytes [64 * word, 64 * word + 64), which start within the text.
  uint64_t Word(size_t word) {
    if (word - first_ >= count_) Scan(word);
    return words_[word - first_];
  }

 private:
  void Scan(size_t word);

  std::string_view text_;
  DelimiterSet set_;
  size_t first_ = 0;
  size_t count_ = 0;
  std::array<uint64_t, 64> words_{};
};

}  // namespace zipchain
