// Finds a cluster's NameNodes as Hadoop's own clients do, in the files of HADOOP_CONF_DIR.
#pragma once

#include "remote/remote.h"

namespace zipchain {

// The authority of fs.defaultFS, if that is on HDFS.
std::string DefaultCluster();

// The web addresses, such as "http://host:9870", of the nameservice or NameNode that the URI names.
// None if the files do not know it.
std::vector<std::string> ConfiguredNameNodes(const Uri& uri);

}  // namespace zipchain
