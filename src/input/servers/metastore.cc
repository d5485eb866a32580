#include "input/servers/metastore.h"

#include "base/plugins.h"
#include "base/text.h"
#include "storage/file_tree.h"

namespace zipchain {

bool IsMetastoreUri(std::string_view location) { return Lower(location).starts_with("thrift://"); }

std::shared_ptr<Metastore> OpenMetastore(const MetastoreAddress& address) {
  std::shared_ptr<Metastore> metastore;
  reinterpret_cast<MetastoreConnector*>(PluginFunction("remote", "zipchain_open_metastore"))(
      address, metastore);
  return metastore;
}

}  // namespace zipchain
