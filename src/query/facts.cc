#include "query/facts.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "bind/columns.h"
#include "bind/hints.h"
#include "bind/instants.h"
#include "hashing/hashing.h"

namespace zipchain {
namespace {

// The key's columns under the names that the facts have for them.
std::vector<Column> FactKey(const TableDefinition& definition, const JoinOptions& options) {
  std::vector<Column> key = definition.Key();
  if (options.at.empty()) WrongCall("--at must name the facts' column of dates or times");
  if (!options.on.empty() && options.on.size() != key.size()) {
    WrongCall("--on must name ", key.size(), " columns, one for each part of the key");
  }
  for (size_t i = 0; i < options.on.size(); ++i)
    key[i] = {.name = std::string(Trim(options.on[i])),
              .type = key[i].type,
              .nocase = key[i].nocase,
              .nullable = key[i].nullable};
  return key;
}

TableHints HintsOf(const std::vector<Column>& key, const Zone& zone) {
  TableDefinition definition{.columns = key};
  definition.indices = NameIndex(definition.Names());
  definition.options.key = definition.Names();
  TableHints hints = HintsOf(definition);
  hints.zone = zone;
  return hints;
}

// Facts pass through as they are, even in a type that no table stores. Arrow reads every time in
// ORC as nanoseconds, which few readers of the result would take.
std::vector<Column> FactColumns(const std::vector<InputUnit>& files) {
  return ColumnsOf(files, [&](const Column& column) -> Type {
    Type type;
    for (const InputUnit& file : files) {
      const arrow::Field* field = FieldIn(file, column);
      if (field == nullptr) continue;
      if (file.typing != Typing::kExact || !file.has_own_time_units ||
          (type && !type->Equals(*field->type())))
        return nullptr;
      type = field->type();
    }
    const auto* time = dynamic_cast<const arrow::TimestampType*>(type.get());
    const bool is_finer = time != nullptr && time->unit() == arrow::TimeUnit::NANO;
    return is_finer || !Guard([&] { return StoredType(type); }).ok() ? type : nullptr;
  });
}

}  // namespace

FactSource::FactSource(const Context& context, const TableState& state, const Input& input,
                       const JoinOptions& options)
    : context_(context),
      time_model_(state.time_model()),
      seed_(state.definition.seed),
      key_(FactKey(state.definition.OrDeclared(), options)),
      at_{.name = options.at},
      zone_(ZoneOf(input, state.definition)),
      source_(context, input, HintsOf(key_, zone_)),
      columns_(FactColumns(source_.files())) {
  for (const Column& part : key_) RequireColumn(source_.files(), part, "--on");
  RequireColumn(source_.files(), at_, "--at");
  for (const Column& part : key_) RequireExactKey(source_.files(), part);
  // A day with no facts still has their columns, if anything names them.
  if (columns_.empty()) columns_ = FactColumns(source_.empty_files());
  if (columns_.empty()) columns_ = key_;
}

arrow::FieldVector FactSource::fields() const {
  arrow::FieldVector fields;
  for (const Column& column : columns_) fields.push_back(arrow::field(column.name, column.type));
  return fields;
}

Bounds<Instant> FactSource::ReadKeys(RecordSorter<Fact>& facts) {
  const auto is_needed = [&](const std::string& name) {
    return at_.AnswersTo(name) ||
           std::ranges::any_of(key_, [&](const Column& part) { return part.AnswersTo(name); });
  };
  const auto next = source_.InOrder({"reading facts", {is_needed}});
  std::vector<Bounds<Instant>> instants(context_.threads());
  ForEachResult<std::vector<Fact>>(
      context_,
      [&]() -> std::function<std::vector<Fact>()> {
        auto batch = next();
        if (!batch) return {};
        const int64_t first = std::exchange(count_, count_ + batch->rows->num_rows());
        return [this, batch = std::move(*batch), first] { return FactsIn(batch, first); };
      },
      [&](int worker, const std::vector<Fact>& part) {
        Bounds<Instant> own;
        for (const Fact& fact : part) own.Include(fact.instant);
        instants[worker].Include(own);
        facts.Add(worker, part);
      });
  facts.Seal();
  for (const Bounds<Instant> own : instants) instants[0].Include(own);
  return instants[0];
}

Tasks<FactBatch> FactSource::ReadWhole() const {
  return [this, next = source_.InOrder({"joining"}),
          read = int64_t{0}]() mutable -> std::function<FactBatch()> {
    auto batch = next();
    const int64_t count = batch ? batch->rows->num_rows() : 0;
    read += count;
    if (batch ? read > count_ : read != count_)
      Fail("the facts changed while they were being read; run the command again");
    if (!batch) return {};
    return [this, batch = std::move(*batch), first = read - count, count] {
      return FactBatch{first, count, ValuesIn(batch, columns_, zone_)};
    };
  };
}

std::vector<Fact> FactSource::FactsIn(const InputBatch& batch, int64_t first) const {
  const auto at = NameIn(*batch.file, at_);
  if (!at) return {};
  const std::vector<Instant> instants = InstantsIn(batch, *at, time_model_, zone_);
  const std::vector<Array> parts = ValuesIn(batch, key_, zone_);
  const std::vector<KeyHash> keys = HashesOfKey(key_, parts, seed_);
  std::vector<Fact> facts;
  facts.reserve(keys.size());
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    if (instants[i] == kNoInstant || NullInKey(key_, parts, i) != nullptr) continue;
    facts.push_back({keys[i].high, keys[i].low, instants[i], first + i});
  }
  return facts;
}

}  // namespace zipchain
