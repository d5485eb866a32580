// The questions that give rows.
#pragma once

#include "history/fold.h"
#include "output/row_stream.h"
#include "table/log/log.h"

namespace zipchain {

RowStream Read(const TableHandle& table, const ReadOptions& options);

RowStream Diff(const TableHandle& table, const std::string& from, const std::string& to,
               std::optional<int64_t> commit = {});

RowStream Changes(const TableHandle& table, const ChangesOptions& options);

// The first table's columns `on` meet the keys of the others.
RowStream JoinHistories(const std::vector<TableHandle>& handles,
                        const std::vector<std::string>& on);

struct JoinedStream {
  RowStream rows;
  int64_t facts = 0;
  int64_t unmatched = 0;
};

JoinedStream JoinFacts(const TableHandle& table, const Input& facts, const JoinOptions& options);

// Refuses a question about an instant that expire has forgotten.
void RequireUnexpired(const TableState& state, Instant instant);

// The versions of each key of --key-value, oldest first, from the index.
std::vector<std::vector<Version>> VersionsOfKeys(const TableHandle& table, const TableState& state,
                                                 const std::vector<std::string>& key_values);

}  // namespace zipchain
