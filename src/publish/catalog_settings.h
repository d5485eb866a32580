// The catalog that a folder is published through, and how that is reached.
#pragma once

#include <map>

#include "input/servers/metastore.h"
#include "zipchain/options.h"

namespace zipchain {

struct CatalogSettings {
  // These four are as in PublishOptions.
  std::string uri;
  std::string name;
  std::string keep = "7d";
  std::string location;
  // Of --catalog-option. A header may be a secret, so it stands here with no value.
  std::map<std::string, std::string> options;
  std::map<std::string, std::string> secrets;  // never stored

  bool operator==(const CatalogSettings&) const = default;

  // Puts the options of a publish on top of these. Throws a wrong call.
  void Take(const PublishOptions& given);
  // Gives an option or a secret, or nothing.
  std::string Option(const std::string& key) const;
  // Gives each as NAME: VALUE.
  std::vector<std::string> Headers() const;
  MetastoreAddress metastore() const;
};

// Throws a wrong call if a value of --location may hold a secret.
void CheckLocation(const std::string& location);

// Gives KEY=VALUE with *** for a value that may be secret.
std::string ShownCatalogOption(std::string_view option);

}  // namespace zipchain
