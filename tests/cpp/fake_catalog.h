// A catalog that commits as a REST catalog does, and whose replies can be lost, late or stale.
#pragma once

#include "base/error.h"
#include "publish/iceberg/catalog.h"

namespace zipchain::test {

class FakeCatalog {
 public:
  enum class Fault : uint8_t {
    kNone,
    kLostReply,      // the commit is made, and the caller gets an error
    kLateCommit,     // the caller gets an error, and the commit is made at LandLateCommits
    kFalseConflict,  // a gateway sends the commit twice, and passes on the second answer
  };

  // It writes its metadata files into `folder`, as a server does.
  FakeCatalog(FileTree& disk, std::string folder) : disk_(disk), folder_(std::move(folder)) {}

  Fault next_fault = Fault::kNone;
  int stale_loads = 0;         // so many loads give the state before the last commit
  std::function<void()> hook;  // is called before each commit, and may throw
  std::map<std::string, std::vector<iceberg::TableMetadata>> tables;  // the newest state last

  std::shared_ptr<iceberg::Catalog> Open(const std::string& name) {
    return std::make_shared<Client>(*this, name);
  }

  void LandLateCommits() {
    for (const auto& commit : std::exchange(late_, {})) commit();
  }

  // A request that is still under way would then be for a table that has gone.
  void Rename(const std::string& from, const std::string& to) {
    late_.clear();
    if (auto table = tables.extract(from); table && !to.empty())
      tables[to] = {table.mapped().back()};
  }

 private:
  class Client final : public iceberg::Catalog {
   public:
    Client(FakeCatalog& server, std::string name) : server_(server), name_(std::move(name)) {}

    iceberg::TableMetadata Load() override {
      const bool is_stale = server_.stale_loads > 0 && server_.stale_loads-- > 0;
      return server_.StateOf(name_, is_stale ? 1 : 0);
    }

    bool Commit(const iceberg::TableMetadata& base, const iceberg::TableChange& change) override {
      if (server_.hook) server_.hook();
      const auto commit = [&server = server_, name = name_, base, change] {
        return server.Apply(name, base, change);
      };
      const Fault fault = std::exchange(server_.next_fault, Fault::kNone);
      if (fault == Fault::kNone) return commit();
      if (fault == Fault::kLateCommit) server_.late_.emplace_back(commit);
      if (fault != Fault::kLateCommit) commit();
      if (fault != Fault::kFalseConflict) Fail("injected fault: no reply");
      return false;
    }

   private:
    FakeCatalog& server_;
    std::string name_;
  };

  iceberg::TableMetadata StateOf(const std::string& name, size_t age) const {
    const auto table = tables.find(name);
    return table == tables.end() || table->second.size() <= age ? iceberg::TableMetadata()
                                                                : table->second.rbegin()[age];
  }

  bool Apply(const std::string& name, const iceberg::TableMetadata& base,
             const iceberg::TableChange& change) {
    const iceberg::TableMetadata now = StateOf(name, 0);
    const auto head = [](const auto& table) { return table.head.value_or(SnapshotId()).id; };
    if (head(now) != head(base)) return false;
    const std::string file = Cat(folder_, "/metadata/00000-", iceberg::NewUuid(), ".metadata.json");
    const std::string text = Applied(now, change).dump();
    disk_.Write(file, text);
    tables[name].push_back(iceberg::TableMetadata::Parse(text, file));
    return true;
  }

  FileTree& disk_;
  std::string folder_;
  std::vector<std::function<bool()>> late_;
};

}  // namespace zipchain::test
