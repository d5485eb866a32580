#include "input/servers/database_source.h"

#include <arrow/buffer.h>

#include "base/error.h"
#include "hashing/hashing.h"
#include "input/formats.h"
#include "input/text/delimited_input.h"
#include "input/text/dump_values.h"
#include "input/text/kept_blocks.h"

namespace zipchain {
namespace {

// The first reading takes the rows as the server sends them, and any other from what that has kept.
class SentRows : public std::enable_shared_from_this<SentRows> {
 public:
  // The first block is waited for here, so that a query's own error comes before any work.
  SentRows(const Context& context, std::shared_ptr<Database> database, bool once)
      : block_bytes_(BlockBytes(context)), database_(std::move(database)) {
    if (!once) kept_.emplace(context, context.memory().kept_stream());
    first_ = Fetch();
  }

  NextBlock Read() {
    if (!std::exchange(is_read_, true)) {
      return [self = shared_from_this()] {
        return self->first_ ? std::exchange(self->first_, nullptr) : self->Fetch();
      };
    }
    while (Fetch()) {
    }
    return kept_.value().Read();
  }

 private:
  std::shared_ptr<arrow::Buffer> Fetch() {
    // A connection that has failed must never seem to have sent everything.
    if (failure_) std::rethrow_exception(failure_);
    if (!database_) return nullptr;
    std::string text;
    text.reserve(block_bytes_ + (block_bytes_ / 64));
    try {
      if (!database_->client().ReadRows(text, block_bytes_)) database_ = nullptr;
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    if (text.empty()) return nullptr;
    std::shared_ptr<arrow::Buffer> block = arrow::Buffer::FromString(std::move(text));
    if (kept_) kept_->Add(block);
    return block;
  }

  size_t block_bytes_;
  std::shared_ptr<Database> database_;  // null after the last row
  std::optional<KeptBlocks> kept_;
  std::shared_ptr<arrow::Buffer> first_;
  bool is_read_ = false;
  std::exception_ptr failure_;
};

class DatabaseSource final : public Source {
 public:
  DatabaseSource(Context context, Input input)
      : context_(std::move(context)), input_(std::move(input)) {
    if (input_.paths.size() > 1) WrongCall("a server's URI must be the only input");
    uri_ = ServerUri::Parse(input_.paths[0]);
    if (uri_.kind == ServerKind::kKafka) WrongCall("a topic has no end; read it with follow");
    const bool is_shared = FindName(input_.shared_options, "source-table").has_value();
    if (input_.query.empty() ? input_.source_table.empty()
                             : !input_.source_table.empty() && !is_shared)
      WrongCall("a database needs either --source-table or --query");
    RequireNoOptionOfFiles(input_);
  }

  SourceTraits traits() const override { return {.is_database = true}; }

  OpenedUnits Open(const TableHints& hints, bool once) override {
    const std::shared_ptr<Database> database = OpenDatabase(context_, uri_);
    if (hints.zone.is_named()) database->UseZone(hints.zone.name());
    const ServerTable table = DescribeInput(*database, input_);
    database->BeginRead();
    return {table.shown, {OpenRowsOf(context_, database, table, "", input_, hints, once)}};
  }

  // A database has only the present, so reading it again would not be the same load. The host is
  // left out, since a replica may stand in for it.
  std::optional<uint64_t> Fingerprint() const override {
    return HashBytes(Cat(static_cast<int>(uri_.kind), "\n", uri_.path, "\n",
                         input_.query.empty() ? Lower(input_.source_table) : input_.query)) |
           1;
  }

 private:
  Context context_;
  Input input_;
  ServerUri uri_;
};

}  // namespace

std::unique_ptr<Source> OpenDatabaseSource(const Context& context, const Input& input) {
  return std::make_unique<DatabaseSource>(context, input);
}

ServerTable DescribeInput(Database& database, const Input& input) {
  return input.query.empty() ? database.Describe(input.source_table)
                             : database.DescribeQuery(input.query);
}

InputUnit OpenRowsOf(const Context& context, const std::shared_ptr<Database>& database,
                     const ServerTable& table, const std::string& condition, const Input& input,
                     const TableHints& hints, bool once) {
  const std::map<std::string, SourceType> given = ParseSourceTypes(input.source_types);
  std::map<std::string, SourceType> types;
  std::vector<std::string> names;
  std::vector<std::string> expressions;
  for (ServerColumn column : table.columns) {
    if (hints.is_unused(column.name)) continue;
    const auto own = given.find(Lower(column.name));
    const Type stored = hints.type_of(column.name);
    const Type target = stored || own == given.end() ? stored : own->second.Stored(false);
    names.push_back(column.name);
    expressions.push_back(database->Selected(column, target));
    // Bits have become a number by now, whatever the dump's own type says.
    const bool overrides = own != given.end() && own->second.kind != SourceType::Kind::kBits;
    types[Lower(column.name)] = overrides ? own->second : column.type;
  }
  if (names.empty()) Refuse(table.shown, " has none of the table's columns");
  database->BeginRows(Cat("SELECT ", Join(expressions), " FROM ", table.from,
                          condition.empty() ? "" : " WHERE ", condition));
  const auto rows = std::make_shared<SentRows>(context, database, once);
  InputUnit unit = OpenServerText(
      context, {table.shown, names, database->dialect(), database->notation()},
      [rows] { return rows->Read(); }, input, hints);
  ApplySourceTypes(unit, types, hints, database->notation() == Notation::kMysql);
  return unit;
}

}  // namespace zipchain
