#include "table/index/index_rewrite.h"

#include <algorithm>

#include "table/index/index.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"

namespace zipchain {
namespace {

void CountVersions(std::span<const Version> before, std::span<const Version> after,
                   IndexEffects& effects) {
  const int64_t kept = std::ranges::count_if(after, [&](const Version& version) {
    const Version* old = InForceAt(before, version.start);
    return old != nullptr && old->start == version.start;
  });
  effects.counts.opened += std::ssize(after) - kept;
  effects.counts.removed += std::ssize(before) - kept;
  effects.open_versions += int{InForceAt(after, kOpenEnd - 1) != nullptr} -
                           int{InForceAt(before, kOpenEnd - 1) != nullptr};
}

struct RewrittenSlice {
  std::vector<Statement> hot;
  std::vector<Statement> cold;
  std::vector<RowId> dormant;
  std::vector<RowInterval> ends;
  IndexEffects effects;
};

class SliceRewriter {
 public:
  SliceRewriter(const TableDefinition& after, const IndexRules& rules, const LoadRecount& recount,
                Instant cold_until)
      : after_(after), rules_(rules), recount_(recount), cold_until_(cold_until) {}

  RewrittenSlice Run(SortKeyRange range, std::span<const Statement> statements) && {
    const KeyRevision revise = rules_.revise ? rules_.revise(range) : nullptr;
    while (!statements.empty()) {
      const auto before = TakeKey(statements, statements[0].key());
      own_.assign(before.begin(), before.end());
      if (revise) {
        revise(own_);
        recount_.Count(before, -1, out_.effects.gains);
        recount_.Count(own_, 1, out_.effects.gains);
      }
      if (rules_.frozen_until != kMinInstant) DropExpired();
      Fold(own_, after_.time_model, versions_);
      if (revise || own_.size() != before.size()) Reconcile(before);
      NeededRows::FindDormant(own_, versions_, out_.dormant);
      FindNeededAfter(cold_until_);
      for (size_t i = 0; i < own_.size(); ++i)
        (needed_[i] ? out_.hot : out_.cold).push_back(own_[i]);
    }
    return std::move(out_);
  }

 private:
  void FindNeededAfter(Instant instant) {
    const auto is_up_to = [&](const Statement& statement) {
      return statement.acts_at() <= instant;
    };
    const auto later = std::find_if(own_.rbegin(), own_.rend(), is_up_to).base();
    // A partial row takes the columns that start no version from the very last statement.
    FindNeeded({own_.begin(), later}, after_.time_model, !after_.options.no_compare.empty(),
               needed_);
    needed_.resize(own_.size(), true);
  }

  void DropExpired() {
    FindNeededAfter(rules_.frozen_until);
    size_t kept = 0;
    for (size_t i = 0; i < own_.size(); ++i) {
      if (needed_[i]) own_[kept++] = own_[i];
    }
    own_.resize(kept);
  }

  void Reconcile(std::span<const Statement> before) {
    Fold(before, after_.time_model, old_versions_);
    CountVersions(old_versions_, versions_, out_.effects);
    const size_t first = out_.ends.size();
    Append(out_.ends, old_versions_);
    ReconcileEnds(versions_, out_.ends, first);
  }

  const TableDefinition& after_;
  const IndexRules& rules_;
  const LoadRecount& recount_;
  Instant cold_until_;
  std::vector<Statement> own_;
  std::vector<Version> old_versions_;
  std::vector<Version> versions_;
  std::vector<bool> needed_;
  RewrittenSlice out_;
};

// Takes statements in key order or, if it `sorts`, in any.
class SortingRunWriter {
 public:
  SortingRunWriter(const Context& context, StagedFiles& staging, bool sorts)
      : context_(context), writer_(context, staging) {
    if (sorts) sorter_.emplace(context, context.memory().side_sort());
  }

  void Add(std::span<const Statement> statements) {
    sorter_ ? sorter_->Add(0, statements) : writer_.Add(statements);
  }

  IndexRun Finish() {
    if (!sorter_) return writer_.Finish();
    sorter_->Seal();
    for (const SortKeyRange range : sorter_->Ranges(context_.tuning().slice_statements))
      writer_.Add(sorter_->Slice(range));
    return writer_.Finish();
  }

 private:
  Context context_;
  RunWriter writer_;
  std::optional<RecordSorter<Statement>> sorter_;
};

auto IsAmong(const std::vector<KeyHash>& keys) {
  return [&keys](const Statement& statement) {
    return std::ranges::binary_search(keys, statement.key());
  };
}

bool HoldsAny(const RunReader& reader, SortKeyRange hashes, const KeySet& keys) {
  return std::ranges::any_of(keys.Ranges(), [&](SortKeyRange range) {
    if (!range.Meets(hashes)) return false;
    const std::vector<KeyHash> some =
        keys.In({std::max(range.least, hashes.least), std::min(range.most, hashes.most)});
    std::vector<Statement> statements;
    reader.Probe<uint64_t>(HighWordsOf(some), statements);
    return std::ranges::any_of(statements, IsAmong(some));
  });
}

// The file itself, if it holds none of the keys.
IndexRun FileWithout(const TableHandle& table, const RunFile& file, const KeySet& keys,
                     StagedFiles& staging) {
  const RunReader reader(table.context, *table.storage, {{file}});
  if (!HoldsAny(reader, file.hashes, keys)) return {file};
  RunWriter writer(table.context, staging);
  const int64_t slices =
      file.hashes.least == file.hashes.most
          ? 1
          : SliceCount(table.context, std::max(file.count, ExpectedIn(file.hashes, keys.count())));
  for (int64_t slice = 0; slice < slices; ++slice) {
    const SortKeyRange range = SubRange(file.hashes, slice, slices);
    std::vector<Statement> statements;
    reader.Scan(range, statements);
    if (statements.empty()) continue;
    const std::vector<KeyHash> some = keys.In(range);
    std::erase_if(statements, IsAmong(some));
    writer.Add(statements);
  }
  return writer.Finish();
}

}  // namespace

void IndexEffects::Add(const IndexEffects& other) {
  counts += other.counts;
  open_versions += other.open_versions;
  LoadRecount::Add(other.gains, gains);
}

RewrittenIndex RewriteIndex(const TableHandle& table, const TableState& state,
                            const TableDefinition& after, const IndexRules& rules,
                            StagedFiles& staging, NeededRows& needed) {
  const Context& context = table.context;
  const std::vector<Load> loads = ReadLoads(*table.storage, state);
  const LoadRecount recount(state, loads);
  RewrittenIndex out;
  if (!loads.empty())
    out.cold_until = Midnight(loads.back().date) - (context.tuning().hot_days * kDay) - 1;

  const StatementIndex index(table, state);
  const int64_t slices = SliceCount(context, index.count());
  Pipeline rewritten(
      context, CountedTasks(slices, [&](int64_t slice) {
        context.Report("rewriting the index", slice, slices);
        const SortKeyRange range = SubRange(kFullRange, slice, slices);
        return SliceRewriter(after, rules, recount, out.cold_until).Run(range, index.Scan(range));
      }));
  SortingRunWriter hot(context, staging, rules.changes_keys);
  SortingRunWriter cold(context, staging, rules.changes_keys);
  EndsWriter ends(context, staging);
  while (const auto slice = rewritten.Next()) {
    hot.Add(slice->hot);
    cold.Add(slice->cold);
    ends.Add(slice->ends);
    needed.Add(0, slice->dormant);
    out.effects.Add(slice->effects);
  }
  needed.Seal();
  out.hot = hot.Finish();
  out.cold = cold.Finish();
  out.ends = ends.Finish();
  return out;
}

IndexEffects RemoveFromIndex(const TableHandle& table, TableState& state, const KeySet& keys,
                             StagedFiles& staging) {
  IndexEffects effects;
  const LoadRecount recount(state, ReadLoads(*table.storage, state));
  std::vector<Version> versions;
  for (const SortKeyRange range : keys.Ranges()) {
    ForEachKeyAmong(table, state, keys.In(range), [&](std::span<const Statement> of_key) {
      Fold(of_key, state.time_model(), versions);
      CountVersions(versions, {}, effects);
      recount.Count(of_key, -1, effects.gains);
    });
  }

  const auto sift = [&](IndexRun& run) {
    Pipeline files(table.context, CountedTasks(std::ssize(run), [&](int64_t i) {
                     return FileWithout(table, run[i], keys, staging);
                   }));
    IndexRun sifted;
    while (const auto kept = files.Next()) Append(sifted, *kept);
    run = std::move(sifted);
  };
  sift(state.cold);
  std::ranges::for_each(state.runs, sift);
  std::erase_if(state.runs, [](const IndexRun& run) { return run.empty(); });
  return effects;
}

}  // namespace zipchain
