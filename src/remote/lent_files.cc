#include "remote/lent_files.h"

#include <chrono>
#include <mutex>

#include "base/text.h"
#include "storage/subtree.h"

namespace zipchain {
namespace {

// Newer catalogs lend by prefix, and the longest that fits counts.
Json SettingsLentFor(const std::string& location, const Json& table) {
  Json config = table.at("config");
  Json best = Json::object();
  for (const Json& lent : table.value("storage-credentials", Json::array())) {
    const std::string prefix = lent.value("prefix", "");
    if ((location + "/").starts_with(prefix) && prefix.size() >= best.value("prefix", "").size())
      best = lent;
  }
  config.update(best.value("config", Json::object()));
  return config;
}

LentAccess AccessIn(const Json& config) {
  const std::string key = config.value("s3.access-key-id", "");
  // The user's own credentials never go to an endpoint that a server has named.
  if (key.empty()) return {};
  const std::string is_by_path = config.value("s3.path-style-access", "");
  return {{key, config.value("s3.secret-access-key", ""), config.value("s3.session-token", "")},
          config.value("s3.endpoint", ""),
          config.value("client.region", config.value("s3.region", "")),
          is_by_path.empty()             ? ""
          : SameName(is_by_path, "true") ? "path"
                                         : "virtual"};
}

class LentFiles final : public Subtree {
 public:
  LentFiles(std::string location, std::function<Json()> load_table)
      : Subtree(nullptr, ""), location_(std::move(location)), load_table_(std::move(load_table)) {}

 private:
  using Clock = std::chrono::system_clock;

  // A file that is being written keeps the credentials that it began with, so they are renewed when
  // half of their time is left. STS lends none for less than 15 minutes.
  std::shared_ptr<FileTree> TreeOf(const std::string& /*name*/) const override {
    constexpr std::chrono::minutes kLongestUse(7);
    const std::scoped_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    if (files_ && now < renew_at_) return files_;
    const Json config = SettingsLentFor(location_, load_table_());
    files_ = OpenS3With(Uri::Parse(location_), AccessIn(config));
    renew_at_ = now + kLongestUse;
    if (const auto end = ParseInteger(config.value("s3.session-token-expires-at-ms", ""))) {
      const std::chrono::milliseconds left(*end -
                                           (now.time_since_epoch() / std::chrono::milliseconds(1)));
      renew_at_ = now + std::clamp<std::chrono::milliseconds>(left / 2, std::chrono::seconds(1),
                                                              kLongestUse);
    }
    return files_;
  }

  std::string location_;
  std::function<Json()> load_table_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<FileTree> files_;
  mutable Clock::time_point renew_at_;
};

}  // namespace

std::shared_ptr<FileTree> OpenLentFiles(const std::string& location,
                                        std::function<Json()> load_table) {
  if (!IsOnObjectStore(location)) return OpenFileTree(location);
  return std::make_shared<LentFiles>(location, std::move(load_table));
}

}  // namespace zipchain
