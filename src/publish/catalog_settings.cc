#include "publish/catalog_settings.h"

#include <regex>

#include "base/error.h"
#include "history/time_text.h"

namespace zipchain {
namespace {

constexpr std::string_view kHeaderPrefix = "header.";
constexpr const char* kPrincipalOption = "hive.metastore.kerberos.principal";

// The names are those of Iceberg's and Hive's own clients.
const std::vector<std::string> kStoredCatalogOptions = {"warehouse",
                                                        "prefix",
                                                        "scope",
                                                        "oauth2-server-uri",
                                                        "rest.sigv4-enabled",
                                                        "rest.signing-name",
                                                        "rest.signing-region",
                                                        kPrincipalOption};

bool IsHeaderOption(const std::string& key) {
  const auto is_of_name = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; };
  return key.starts_with(kHeaderPrefix) && key.size() > kHeaderPrefix.size() &&
         std::all_of(key.begin() + kHeaderPrefix.size(), key.end(), is_of_name);
}

// No message shows the text, since a secret may stand anywhere in a mistyped one.
void TakeCatalogOption(const std::string& text, CatalogSettings& settings) {
  const size_t equals = text.find('=');
  const std::string key = text.substr(0, equals);
  const bool is_stored = std::ranges::count(kStoredCatalogOptions, key) > 0;
  const bool is_header = IsHeaderOption(key);
  if (equals == std::string::npos ||
      !(is_stored || is_header || key == "token" || key == "credential")) {
    WrongCall("--catalog-option is KEY=VALUE, and its keys are token, credential, header.NAME, ",
              Join(kStoredCatalogOptions));
  }
  const std::string value = text.substr(equals + 1);
  if (EscapeControls(value) != value)
    WrongCall("--catalog-option ", key, " holds a control character");
  if (key == "oauth2-server-uri" && WithoutSecrets(value) != value)
    WrongCall("--catalog-option ", key, " is stored, so it must hold no user, password or query");
  if (key == "rest.sigv4-enabled" && !FindName({"true", "false", ""}, value))
    WrongCall("--catalog-option ", key, " is true or false");
  if (value.empty() && (is_stored || is_header)) {
    settings.options.erase(key);
    return;
  }
  if (value.empty()) WrongCall("--catalog-option ", key, " is empty; give it a value");
  if ((key == kPrincipalOption) != IsMetastoreUri(settings.uri))
    WrongCall("--catalog-option ", key, " is not for this kind of --catalog; leave it out");
  if (is_stored || is_header) settings.options[key] = is_stored ? value : "";
  if (!is_stored) settings.secrets[key] = value;
}

}  // namespace

void CheckLocation(const std::string& location) {
  // Azure's locations have a container before their @, but no colon.
  if (std::regex_search(location, std::regex("://[^/@]*:[^/]*@|://.*[?]")))
    WrongCall("--location must hold no password or query, since it is stored and shown");
}

void CatalogSettings::Take(const PublishOptions& given) {
  CheckLocation(given.location);
  if (!given.catalog.empty()) uri = given.catalog;
  if (!given.name.empty()) name = given.name;
  if (!given.keep.empty()) keep = given.keep;
  if (!given.location.empty()) location = given.location;
  ParseDuration(keep);
  if (uri.empty() != name.empty()) WrongCall("--catalog and --name go together");
  if (uri.empty() && !given.catalog_options.empty()) WrongCall("--catalog-option needs --catalog");
  for (const std::string& option : given.catalog_options) TakeCatalogOption(option, *this);
  for (const auto& [key, value] : options) {
    if (!key.starts_with(kHeaderPrefix) || secrets.contains(key)) continue;
    WrongCall("the folder was published with --catalog-option ", EscapeControls(key),
              ", whose value is never stored; give it again, or to do without it, give ",
              EscapeControls(key), "= once");
  }
}

std::string CatalogSettings::Option(const std::string& key) const {
  if (secrets.contains(key)) return secrets.at(key);
  return options.contains(key) ? options.at(key) : "";
}

std::vector<std::string> CatalogSettings::Headers() const {
  std::vector<std::string> headers;
  for (const auto& [key, value] : secrets) {
    if (key.starts_with(kHeaderPrefix))
      headers.push_back(Cat(key.substr(kHeaderPrefix.size()), ": ", value));
  }
  return headers;
}

MetastoreAddress CatalogSettings::metastore() const {
  return {uri, name, Option(kPrincipalOption)};
}

std::string ShownCatalogOption(std::string_view option) {
  const std::string key(option.substr(0, option.find('=')));
  if (std::ranges::count(kStoredCatalogOptions, key) > 0) return WithoutSecrets(option);
  return IsHeaderOption(key) || key == "token" || key == "credential" ? key + "=***" : "***";
}

}  // namespace zipchain
