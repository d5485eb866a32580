#include "table/parts.h"

#include <arrow/array.h>

#include <set>

#include "base/error.h"
#include "hashing/hashing.h"
#include "values/convert.h"
#include "values/render.h"

namespace zipchain {

PartNumbers::PartNumbers(TableDefinition definition) : definition_(std::move(definition)) {
  const auto column = definition_.PartColumn();
  type_ = column ? definition_.columns[*column].type
                 : definition_.DeclaredType(definition_.options.part_by);
  if (!type_) type_ = arrow::utf8();
  if (type_->num_fields() > 0)
    Refuse("the column ", Quoted(definition_.options.part_by),
           " of --part-by is nested; name a plain one");
  for (const std::string& name : definition_.parts) {
    // A part that was named before the column had its type may be no value of it.
    const auto value = Guard([&] { return ValueOf(name); });
    if (value.ok())
      by_hash_.emplace(HashesOf(**value, definition_.seed)[0], definition_.PartNamed(name));
  }
}

Array PartNumbers::ValueOf(const std::string& name) const {
  return name == kNullPart ? Nulls(type_, 1) : Convert(FromTexts({name}), type_, {Zone("UTC")});
}

std::vector<PartId> PartNumbers::Of(const Array& values, const std::vector<bool>& ignored) {
  constexpr size_t kMostBytes = 255;
  const std::vector<uint64_t> hashes = HashesOf(*values, definition_.seed);
  std::vector<PartId> parts(hashes.size());
  std::unordered_map<uint64_t, PartId> in_batch;
  for (size_t row = 0; row < hashes.size(); ++row) {
    if (!ignored.empty() && ignored[row]) continue;
    PartId& part = in_batch[hashes[row]];
    if (part == kNoPart) {
      const Array value = Decode(values->Slice(static_cast<int64_t>(row), 1));
      const std::string name = value->IsNull(0) ? kNullPart : ValueText(value, 0);
      if (name.size() > kMostBytes)
        Refuse("the part ", Quoted(name), " has more than ", kMostBytes,
               " bytes; name another column with alter --part-by");
      const std::scoped_lock lock(mutex_);
      if (!by_hash_.contains(hashes[row])) by_hash_.emplace(hashes[row], definition_.AddPart(name));
      part = by_hash_[hashes[row]];
      met_[part] = definition_.parts[part - 1];
    }
    parts[row] = part;
  }
  return parts;
}

std::string PartNumbers::NameFor(const std::string& text) const {
  const auto value = Guard([&] { return ValueOf(text); });
  if (!value.ok()) WrongCall("--part ", value.status().message());
  const std::scoped_lock lock(mutex_);
  if (const auto known = by_hash_.find(HashesOf(**value, definition_.seed)[0]);
      known != by_hash_.end())
    return definition_.parts[known->second - 1];
  return (*value)->IsNull(0) ? kNullPart : ValueText(*value, 0);
}

std::map<PartId, std::string> PartNumbers::met() const {
  const std::scoped_lock lock(mutex_);
  return met_;
}

std::vector<std::string> PartNumbers::names() const {
  const std::scoped_lock lock(mutex_);
  return definition_.parts;
}

std::vector<std::string> PartsNamed(const TableDefinition& definition,
                                    const std::vector<std::string>& texts) {
  if (texts.empty()) return {};
  const PartNumbers numbers(definition);
  std::set<std::string> names;
  for (const std::string& text : texts) names.insert(numbers.NameFor(text));
  return {names.begin(), names.end()};
}

}  // namespace zipchain
