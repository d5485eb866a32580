// Iceberg's REST catalog, which applies a list of updates if the requirements hold.
#include <arrow/util/uri.h>

#include "base/error.h"
#include "remote/catalogs.h"
#include "remote/http.h"
#include "remote/lent_files.h"
#include "remote/rest_auth.h"

namespace zipchain {
namespace {

using arrow::util::UriEscape;

Json UpdatesFor(const iceberg::TableMetadata& base, const iceberg::TableChange& change,
                const std::string& uuid) {
  constexpr int kLastAdded = -1;
  Json updates = Json::array();
  const auto add = [&](const char* action, Json update) {
    update["action"] = action;
    updates.push_back(std::move(update));
  };
  // Servers before Iceberg 1.9 fail on an update with several ids.
  for (const int64_t id : change.expired)
    add("remove-snapshots", {{"snapshot-ids", Json::array({id})}});
  if (change.snapshot.is_null()) return updates;
  if (!base.exists()) {
    add("assign-uuid", {{"uuid", uuid}});
    add("upgrade-format-version", {{"format-version", 2}});
  }
  if (!change.schema.is_null()) {
    const bool is_new =
        !base.exists() ||
        std::ranges::count(base.json.at("schemas").get<Json::array_t>(), change.schema) == 0;
    if (is_new)
      add("add-schema", {{"schema", change.schema}, {"last-column-id", change.last_field}});
    add("set-current-schema",
        {{"schema-id", is_new ? Json(kLastAdded) : change.schema.at("schema-id")}});
  }
  if (!base.exists()) {
    add("add-spec", {{"spec", {{"spec-id", 0}, {"fields", Json::array()}}}});
    add("set-default-spec", {{"spec-id", kLastAdded}});
    add("add-sort-order", {{"sort-order", {{"order-id", 0}, {"fields", Json::array()}}}});
    add("set-default-sort-order", {{"sort-order-id", kLastAdded}});
  }
  // CreateEmpty does not know the comment.
  if (!base.exists() || (!base.head && !change.comment.empty()))
    add("set-properties", {{"updates", iceberg::NewTableProperties(change)}});
  if (base.location != change.location) add("set-location", {{"location", change.location}});
  add("add-snapshot", {{"snapshot", change.snapshot}});
  add("set-snapshot-ref", {{"ref-name", "main"},
                           {"type", "branch"},
                           {"snapshot-id", change.snapshot.at("snapshot-id")}});
  return updates;
}

Json RequirementsFor(const iceberg::TableMetadata& base) {
  if (!base.exists()) return Json::array({{{"type", "assert-create"}}});
  return {{{"type", "assert-table-uuid"}, {"uuid", base.json.at("table-uuid")}},
          {{"type", "assert-ref-snapshot-id"},
           {"ref", "main"},
           {"snapshot-id", base.head ? Json(base.head->id) : Json()}},
          {{"type", "assert-current-schema-id"}, {"current-schema-id", base.schema}},
          {{"type", "assert-last-assigned-field-id"}, {"last-assigned-field-id", base.last_field}}};
}

class RestCatalog final : public iceberg::Catalog,
                          public std::enable_shared_from_this<RestCatalog> {
 public:
  explicit RestCatalog(CatalogSettings settings)
      : settings_(std::move(settings)),
        root_(Child(Uri::Parse(settings_.uri).ToString(), "v1")),
        what_("the catalog at " + Parent(root_)),
        namespace_(NameInCatalog(settings_.name)),
        table_(namespace_.back()) {
    namespace_.pop_back();
  }

  iceberg::TableMetadata Load() override {
    if (database_url_.empty()) Connect();
    const HttpReply reply = Call(TableUrl());
    if (reply.status == 404) {
      if (Call(database_url_).status == 404)
        Refuse(what_, " has no namespace ", Quoted(Join(namespace_, ".")), "; create it first");
      return {};
    }
    const Json table = Answer(reply);
    return iceberg::TableMetadata::Parse(table.value("metadata", Json()).dump(),
                                         table.value("metadata-location", table_));
  }

  bool Commit(const iceberg::TableMetadata& base, const iceberg::TableChange& change) override {
    std::optional<std::string> uuid = "";
    if (!base.exists()) SafeToRetry([&] { uuid = StageTable(change); });
    if (!uuid) return false;
    const HttpReply reply = Call(TableUrl(), {{"requirements", RequirementsFor(base)},
                                              {"updates", UpdatesFor(base, change, *uuid)}});
    if (reply.ok()) return true;
    // A refusal or a conflict is final, unless an earlier try may still have its effect.
    if (reply.status == 409 && !reply.repeated) return false;
    if (reply.status / 100 == 4 && !reply.repeated) SafeToRetry([&] { Complain(reply, what_); });
    Complain(reply, what_);
  }

  void CreateEmpty(const std::string& location) override {
    // A query for the real columns then fails, where it would else find no rows.
    const Json column = {
        {"id", 1}, {"name", "zipchain_is_publishing"}, {"type", "string"}, {"required", false}};
    Json request = {
        {"name", table_},
        {"schema", {{"type", "struct"}, {"schema-id", 0}, {"fields", Json::array({column})}}},
        {"properties", iceberg::NewTableProperties({})}};
    request["properties"]["format-version"] = "2";
    if (!location.empty()) request["location"] = location;
    const HttpReply reply = Call(database_url_ + "/tables", request);
    if (reply.status != 409) Answer(reply);
  }

  std::shared_ptr<FileTree> OpenFiles(const std::string& location) override {
    return OpenLentFiles(location, [self = shared_from_this()] {
      Json table = self->Answer(
          self->Call(self->TableUrl(), {}, {"X-Iceberg-Access-Delegation: vended-credentials"}));
      Json config = self->defaults_;
      if (table["config"].is_object()) config.update(table["config"]);
      table["config"] = config;
      return table;
    });
  }

 private:
  void Connect() {
    auth_ = SignIn(settings_, root_, what_);
    const std::string warehouse = OptionOrVariable(settings_, "warehouse", "WAREHOUSE");
    Json config = Answer(
        Call(root_ + "/config" + (warehouse.empty() ? "" : "?warehouse=" + UriEscape(warehouse))));
    // As the specification has it, the client's settings come between these two.
    if (config["defaults"].is_object()) defaults_.update(config["defaults"]);
    if (!settings_.Option("prefix").empty()) defaults_["prefix"] = settings_.Option("prefix");
    if (config["overrides"].is_object()) defaults_.update(config["overrides"]);
    database_url_ = Child(root_, defaults_.value("prefix", "")) + "/namespaces/" +
                    UriEscape(Join(namespace_, "\x1f"));
  }

  std::string TableUrl() const { return database_url_ + "/tables/" + UriEscape(table_); }

  // The table then appears with its first snapshot. Gives its UUID, or nothing if it is there by
  // now.
  std::optional<std::string> StageTable(const iceberg::TableChange& change) {
    const HttpReply reply =
        Call(database_url_ + "/tables", {{"name", table_},
                                         {"location", change.location},
                                         {"schema", change.schema},
                                         {"stage-create", true},
                                         {"properties", {{"format-version", "2"}}}});
    if (reply.status == 409) return std::nullopt;
    const Json staged = Answer(reply).at("metadata");
    if (const std::string chosen = staged.value("location", change.location);
        CanonicalLocation(chosen) != CanonicalLocation(change.location)) {
      Fail(what_, " chooses the location of a table itself, such as ", EscapeControls(chosen),
           "; publish with no DIR");
    }
    return staged.at("table-uuid").get<std::string>();
  }

  // A POST if there is a body.
  HttpReply Call(const std::string& url, const Json& body = {},
                 const std::vector<std::string>& headers = {}) {
    if (auth_.renew_at && std::chrono::steady_clock::now() > *auth_.renew_at)
      auth_ = SignIn(settings_, root_, what_);
    const auto send = [&] {
      HttpRequest request{.method = body.is_null() ? "GET" : "POST",
                          .url = url,
                          .headers = {"Content-Type: application/json"},
                          .body = body.is_null() ? "" : body.dump(),
                          .conflict_is_final = true,
                          .follows_redirects = true};
      Append(request.headers, headers);
      auth_.add_to(request);
      return Send(request, what_, {.reason = ComplaintIn});
    };
    HttpReply reply = send();
    // A token may expire while the files are written.
    if (reply.status != 401 && reply.status != 419) return reply;
    const bool repeated = reply.repeated;
    auth_ = SignIn(settings_, root_, what_);
    reply = send();
    reply.repeated |= repeated;
    return reply;
  }

  Json Answer(const HttpReply& reply) const { return AnswerOf(reply, what_); }

  CatalogSettings settings_;
  std::string root_;
  std::string what_;
  std::vector<std::string> namespace_;
  std::string table_;
  std::string database_url_;
  Json defaults_ = Json::object();  // of every table's settings
  RestAuth auth_;
};

}  // namespace

std::shared_ptr<iceberg::Catalog> OpenRestCatalog(const CatalogSettings& settings,
                                                  const iceberg::TableFolder& /*folder*/) {
  return std::make_shared<RestCatalog>(settings);
}

}  // namespace zipchain
