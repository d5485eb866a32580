// The questions that give rows.
#pragma once

#include "formats/stream.h"
#include "history/fold.h"
#include "table/log.h"

namespace zipchain {

Stream Read(const Store& store, const ReadOptions& options);

Stream Diff(const Store& store, const std::string& from, const std::string& to);

struct JoinedStream {
  Stream rows;
  int64_t facts = 0;
  int64_t unmatched = 0;
};

JoinedStream JoinFacts(const Store& store, const Input& facts, const JoinOptions& options);

// The versions of each key of --key-value, oldest first, from the index.
std::vector<std::vector<Version>> VersionsOfKeys(const Store& store, const State& state,
                                                 const std::vector<std::string>& key_values);

}  // namespace zipchain
