// Finds a cluster's NameNodes and metastores as its own clients do, in the files of
// HADOOP_CONF_DIR and HIVE_CONF_DIR.
#pragma once

#include "remote/remote.h"

namespace zipchain {

// What hive-site.xml says of the metastore. A setting that it lacks is empty.
struct HiveSite {
  static HiveSite Read();

  std::string file;
  std::string uris;
  bool uses_kerberos = false;
  std::string principal;
};

// The authority of fs.defaultFS, if that is on HDFS.
std::string DefaultCluster();

// The web addresses, such as "http://host:9870", of the nameservice or NameNode that the URI names.
// None if the files do not know it.
std::vector<std::string> ConfiguredNameNodes(const Uri& uri);

}  // namespace zipchain
