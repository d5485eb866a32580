// A table as it was at one commit, for any number of questions.
#pragma once

#include <mutex>

#include "table/past_commits.h"
#include "table/rows/row_store.h"

namespace zipchain {

// It reads the log's entry once, and the list of rows files once if a question needs it. It is
// cheap to copy and safe to share between threads.
class TableSnapshot {
 public:
  // With no `commit`, it is of the newest.
  explicit TableSnapshot(const TableHandle& table, std::optional<int64_t> commit = {})
      : shared_(std::make_shared<Shared>(table, ReadCommit(table, commit))) {}

  const TableHandle& table() const { return shared_->table; }
  const TableState& state() const { return shared_->state; }
  const RowStore& rows() const {
    const std::scoped_lock lock(shared_->mutex);
    if (!shared_->rows) return shared_->rows.emplace(table(), state());
    return *shared_->rows;
  }

 private:
  struct Shared {
    Shared(TableHandle handle, TableState entry)
        : table(std::move(handle)), state(std::move(entry)) {}

    TableHandle table;
    TableState state;
    std::mutex mutex;
    std::optional<RowStore> rows;
  };

  std::shared_ptr<Shared> shared_;
};

}  // namespace zipchain
