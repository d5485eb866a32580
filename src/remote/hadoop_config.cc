#include "remote/hadoop_config.h"

#include <expat.h>

#include <map>

#include "base/error.h"
#include "remote/http.h"
#include "storage/local.h"

namespace zipchain {
namespace {

class HadoopConfig {
 public:
  HadoopConfig()
      : HadoopConfig("HADOOP_CONF_DIR", "/etc/hadoop/conf", {"core-site.xml", "hdfs-site.xml"}) {}

  // Reads the files in the folder that the variable names, or else in the usual one.
  HadoopConfig(const char* variable, const char* usual, std::initializer_list<const char*> names) {
    const std::string folder = GetEnv({variable});
    const std::shared_ptr<FileTree> files = OpenLocal(folder.empty() ? usual : folder);
    for (const char* name : names) {
      last_file_ = files->Locate(name);
      if (files->Stat(name)) ReadXml(files->Read(name), last_file_);
    }
  }

  const std::string& last_file() const { return last_file_; }

  // With each ${name} filled in, to the depth at which Hadoop stops.
  std::string operator[](const std::string& name) const {
    constexpr int kMostFills = 20;
    std::string value = Raw(name);
    for (int i = 0; i < kMostFills; ++i) {
      const size_t start = value.find("${");
      const size_t end = value.find('}', start);
      if (end == std::string::npos) break;
      value.replace(start, end + 1 - start, Raw(value.substr(start + 2, end - start - 2)));
    }
    return value;
  }

 private:
  std::string Raw(const std::string& name) const {
    return values_.contains(name) ? values_.at(name) : "";
  }

  void EndElement(std::string_view element) {
    if (element == "name") name_ = Trim(text_);
    if (element == "value") value_ = Trim(text_);
    if (element == "property") values_[std::exchange(name_, "")] = std::exchange(value_, "");
    text_.clear();
  }

  void ReadXml(const std::string& xml, const std::string& path) {
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                         XML_ParserFree);
    XML_SetUserData(parser.get(), this);
    XML_SetCharacterDataHandler(parser.get(), [](void* self, const char* text, int size) {
      static_cast<HadoopConfig*>(self)->text_.append(text, size);
    });
    XML_SetEndElementHandler(parser.get(), [](void* self, const char* element) {
      static_cast<HadoopConfig*>(self)->EndElement(element);
    });
    if (XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) == XML_STATUS_OK)
      return;
    Fail(path, ", line ", XML_GetCurrentLineNumber(parser.get()), ": ",
         XML_ErrorString(XML_GetErrorCode(parser.get())));
  }

  std::map<std::string, std::string> values_;
  std::string last_file_;
  std::string name_;
  std::string value_;
  std::string text_;
};

std::string HostOf(const std::string& address) { return address.substr(0, address.find(':')); }

}  // namespace

HiveSite HiveSite::Read() {
  const HadoopConfig config("HIVE_CONF_DIR", "/etc/hive/conf", {"hive-site.xml"});
  // Hive 3 gave each setting a second name.
  const auto either = [&](const char* older, const char* newer) {
    return config[newer].empty() ? config[older] : config[newer];
  };
  return {config.last_file(), either("hive.metastore.uris", "metastore.thrift.uris"),
          SameName(either("hive.metastore.sasl.enabled", "metastore.sasl.enabled"), "true"),
          either("hive.metastore.kerberos.principal", "metastore.kerberos.principal")};
}

std::string DefaultCluster() {
  constexpr std::string_view kHdfs = "hdfs://";
  const std::string uri = HadoopConfig()["fs.defaultFS"];
  return uri.starts_with(kHdfs)
             ? uri.substr(kHdfs.size(), uri.find('/', kHdfs.size()) - kHdfs.size())
             : "";
}

std::vector<std::string> ConfiguredNameNodes(const Uri& uri) {
  const HadoopConfig config;
  const std::string& service = uri.authority;

  // What the names of each NameNode's settings end in.
  std::vector<std::string> endings;
  const std::string ids = config["dfs.ha.namenodes." + service];
  for (const std::string_view id : Split(ids, ",")) {
    if (!Trim(id).empty()) endings.push_back(Cat(".", service, ".", Trim(id)));
  }
  if (endings.empty() && !config["dfs.namenode.rpc-address." + service].empty())
    endings = {"." + service};
  if (endings.empty() && uri.scheme == "hdfs" && !service.empty() && service == DefaultCluster())
    endings = {""};

  const bool secure = uri.scheme == "swebhdfs" ||
                      (uri.scheme == "hdfs" && SameName(config["dfs.http.policy"], "HTTPS_ONLY"));
  const std::string scheme = secure ? "https" : "http";
  std::vector<std::string> addresses;
  for (const std::string& ending : endings) {
    std::string address = config[Cat("dfs.namenode.", scheme, "-address", ending)];
    if (address.empty()) address = secure ? "0.0.0.0:9871" : "0.0.0.0:9870";
    if (constexpr std::string_view kAny = "0.0.0.0"; HostOf(address) == kAny)
      address.replace(
          0, kAny.size(),
          HostOf(ending.empty() ? service : config["dfs.namenode.rpc-address" + ending]));
    addresses.push_back(Cat(scheme, "://", address));
  }
  return addresses;
}

}  // namespace zipchain
