// The versions that only one of two histories has, each with its `side`: old or new.
//
// Both sides are sorted together by key, start, end and a hash of the values, so that equal
// versions are neighbours and cancel. A version that one side has twice and the other once is given
// once.
#pragma once

#include "load/job.h"
#include "output/row_stream.h"
#include "table/snapshot.h"
#include "zipchain/snapshot.h"

namespace zipchain {

// Its rows can be read once, and need no file of the table.
struct Compared {
  RowStream rows;
  int64_t count = 0;

  Sides AsSides(const Context& context) const { return {AsReader(context, rows), count}; }
};

// Takes "A..B". The first is the old side, and the columns are those of the later commit.
Compared CompareCommits(const TableHandle& table, const std::string& commits);

// The old side is anyone's zipper table, which is read as an import would.
Compared CompareWithInput(const TableSnapshot& snapshot, const Input& input);

struct Preview {
  CommitResult result;
  Compared compared;
};

// Does a dry run of the load, whose result is the new side.
Preview PreviewLoad(const TableHandle& table, LoadRequest request);

}  // namespace zipchain
