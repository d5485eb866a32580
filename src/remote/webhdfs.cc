// HDFS over its REST interface, which needs neither Java nor libhdfs.
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/context.h"
#include "base/error.h"
#include "remote/hadoop_config.h"
#include "remote/name_nodes.h"
#include "remote/remote.h"
#include "storage/ranged.h"

namespace zipchain {
namespace {

// A 404 alone may come from a server that is not HDFS at all.
bool IsAbsent(const HttpReply& reply) {
  return reply.status == 404 && reply.body.find("FileNotFoundException") != std::string::npos;
}

// A file is sent whole, so that a failed upload can be repeated.
class Upload final : public arrow::io::OutputStream {
 public:
  explicit Upload(std::function<void(std::FILE*)> send) : send_(std::move(send)) {}

  arrow::Status Write(const void* data, int64_t bytes) override {
    if (std::cmp_equal(std::fwrite(data, 1, bytes, file_.get()), bytes)) return arrow::Status::OK();
    return arrow::Status::IOError("cannot write a temporary file to upload; make room in TMPDIR");
  }
  arrow::Result<int64_t> Tell() const override { return ftello(file_.get()); }
  arrow::Status Close() override {
    return Guard([&] {
      if (const TemporaryFile file = std::move(file_)) send_(file.get());
    });
  }
  bool closed() const override { return !file_; }

 private:
  std::function<void(std::FILE*)> send_;
  TemporaryFile file_ = OpenTemporaryFile();
};

class WebHdfs final : public FileTree, public std::enable_shared_from_this<WebHdfs> {
 public:
  WebHdfs(Uri uri, std::vector<std::string> addresses)
      : uri_(std::move(uri)), nodes_(std::move(addresses)) {}

  std::string Locate(const std::string& name) const override {
    return Child(uri_.ToString(), name);
  }

  std::optional<FileInfo> Stat(const std::string& name) override {
    const HttpReply reply = Call("GET", name, "GETFILESTATUS");
    if (IsAbsent(reply)) return std::nullopt;
    const nlohmann::json status = Answer(reply, "look at", name).at("FileStatus");
    return FileInfo{.is_folder = status.at("type") == "DIRECTORY",
                    .bytes = status.value("length", int64_t{0}),
                    .modified = 1000 * status.value("modificationTime", int64_t{0})};
  }

  std::vector<std::string> List(const std::string& folder) override {
    const HttpReply reply = Call("GET", folder, "LISTSTATUS");
    if (IsAbsent(reply)) return {};
    const nlohmann::json answer = Answer(reply, "list", folder);
    std::vector<std::string> names;
    for (const nlohmann::json& entry : answer.at("FileStatuses").at("FileStatus"))
      names.push_back(entry.at("pathSuffix"));
    std::erase(names, "");
    std::ranges::sort(names);
    return names;
  }

  InputBytes Open(const std::string& name, Access access) override {
    if (access != Access::kBulk) return OpenCached(*this, name, access);
    const auto info = Stat(name);
    if (!info) Fail("cannot open ", Locate(name), ": there is no such file");
    return RangedFile(
        info->bytes, [self = shared_from_this(), name](int64_t offset, int64_t bytes) {
          HttpReply reply = self->Call("GET", name, Cat("OPEN&offset=", offset, "&length=", bytes));
          self->Expect(reply, "read", name);
          if (std::ssize(reply.body) != bytes)
            Fail("cannot read ", self->Locate(name), ": the reply was cut short");
          return arrow::Buffer::FromString(std::move(reply.body));
        });
  }

  std::string Read(const std::string& name) override {
    HttpReply reply = Call("GET", name, "OPEN");
    if (IsAbsent(reply)) Fail("cannot open ", Locate(name), ": there is no such file");
    Expect(reply, "read", name);
    return std::move(reply.body);
  }

  OutputBytes Create(const std::string& name) override {
    return std::make_shared<Upload>([self = shared_from_this(), name](std::FILE* file) {
      self->Expect(self->nodes_.Upload(self->TargetOf(name, "CREATE&overwrite=true"), file,
                                       self->Locate(name)),
                   "write", name);
    });
  }

  OutputBytes CreateLike(const std::string& name, const std::string& model) override {
    if (!Stat(model)) return Create(name);
    return std::make_shared<Upload>([self = shared_from_this(), name, model](std::FILE* file) {
      self->Expect(self->nodes_.Upload(self->TargetOf(name, "CREATE&overwrite=true&permission=600"),
                                       file, self->Locate(name)),
                   "write", name);
      self->CopyPermissions(model, name);
    });
  }

  void MakeFolderLike(const std::string& folder, const std::string& model) override {
    if (!Stat(model)) return;
    MakeFolder(Parent(folder));
    MakeFolder(folder, "&permission=700");
    CopyPermissions(model, folder);
  }

  void SyncFolder(const std::string& /*folder*/) override {}

  // An exclusive CREATE would show the name before the bytes. RENAME refuses a name that is taken.
  bool CreateIfAbsent(const std::string& name, std::string_view content) override {
    const std::string draft = Cat(name, ".", Hex(RandomBits()), ".draft");
    SafeToRetry([&] { Write(draft, content); });
    if (IsYes(Call("PUT", draft, "RENAME" + Destination(name)), "rename", draft)) return true;
    Remove(draft);
    return Read(name) == content;  // the reply to an earlier try may have been lost
  }

  void Rename(const std::string& from, const std::string& to) override {
    MakeFolder(Parent(to));
    const HttpReply reply = Call("PUT", from, "RENAME&renameoptions=OVERWRITE" + Destination(to));
    // A NameNode that replaces gives no body.
    if (reply.ok() && (reply.body.empty() || IsYes(reply, "rename", from))) return;
    const auto has_happened = [&](const HttpReply& last) {
      return last.repeated && !Stat(from) && Stat(to);
    };
    if (has_happened(reply)) return;
    Expect(reply, "rename", from);
    // HttpFS ignores the option, so there a file is replaced in two steps.
    const auto old = Stat(to);
    if (!old || old->is_folder || !Stat(from)) Declined("rename", from);
    Remove(to);
    const HttpReply again = Call("PUT", from, "RENAME" + Destination(to));
    if (!IsYes(again, "rename", from) && !has_happened(again)) Declined("rename", from);
  }

  void Remove(const std::string& name) override {
    if (!IsYes(Call("DELETE", name, "DELETE&recursive=true"), "remove", name) && Stat(name))
      Declined("remove", name);
  }

  void RemoveEmptyFolder(const std::string& folder) override {
    if (Stat(folder).value_or(FileInfo()).is_folder)
      Call("DELETE", folder, "DELETE&recursive=false");
  }

  bool SwapsFolders() const override { return true; }

 private:
  void MakeFolder(const std::string& folder, const std::string& options = "") const {
    if (!IsYes(Call("PUT", folder, "MKDIRS" + options), "create", folder))
      Declined("create", folder);
  }

  nlohmann::json StatusOf(const std::string& name) const {
    return Answer(Call("GET", name, "GETFILESTATUS"), "look at", name).at("FileStatus");
  }

  void CopyPermissions(const std::string& model, const std::string& name) const {
    const auto set = [&](const std::string& operation, std::string_view what) {
      Expect(Call("PUT", name, operation), Cat("keep the ", what, " of"), model);
    };
    const nlohmann::json wanted = StatusOf(model);
    const nlohmann::json given = StatusOf(name);
    const std::string mode = wanted.at("permission");
    const std::string group = wanted.value("group", "");
    const int bits = std::stoi(mode, nullptr, 8);
    // The group matters only if its rights are not everyone's.
    if (group != given.value("group", "")) {
      const HttpReply reply = Call("PUT", name, "SETOWNER&group=" + arrow::util::UriEscape(group));
      if (((bits >> 3) & 7) != (bits & 7)) Expect(reply, "keep the group of", model);
    }
    if (given.value("aclBit", false)) set("REMOVEACL", "ACL");
    if (wanted.value("aclBit", false)) {
      // The entries leave out those of the owner, the mask and the others, which the mode sets.
      const nlohmann::json acl = Answer(Call("GET", model, "GETACLSTATUS"), "look at", model);
      std::vector<std::string> entries = acl.at("AclStatus").at("entries");
      for (const char* base : {"user::rwx", "group::---", "other::---"}) {
        const auto is_it = [&](const std::string& entry) {
          return entry.starts_with(std::string_view(base).substr(0, std::strlen(base) - 3));
        };
        if (std::ranges::none_of(entries, is_it)) entries.emplace_back(base);
      }
      set("SETACL&aclspec=" + arrow::util::UriEscape(Join(entries, ",")), "ACL");
    }
    set("SETPERMISSION&permission=" + mode, "mode");
  }

  std::string PathOf(const std::string& name) const { return "/" + Child(uri_.path, name); }
  std::string Destination(const std::string& name) const {
    return "&destination=" + arrow::util::UriEscape(PathOf(name));
  }

  std::string TargetOf(const std::string& name, const std::string& operation) const {
    return Cat(EscapePath(PathOf(name)), "?op=", operation);
  }

  HttpReply Call(const std::string& method, const std::string& name,
                 const std::string& operation) const {
    return nodes_.Call(method, TargetOf(name, operation), Locate(name));
  }

  void Expect(const HttpReply& reply, std::string_view verb, const std::string& name) const {
    if (!reply.ok())
      Fail("cannot ", verb, " ", Locate(name), ": HTTP ", reply.status, " ",
           NameNodes::ReasonOf(reply));
  }

  nlohmann::json Answer(const HttpReply& reply, std::string_view verb,
                        const std::string& name) const {
    Expect(reply, verb, name);
    nlohmann::json answer = nlohmann::json::parse(reply.body, nullptr, false);
    if (!answer.is_object())
      Fail("cannot ", verb, " ", Locate(name), ": the server does not speak WebHDFS");
    return answer;
  }

  // A change that did not happen is answered with HTTP 200 too.
  bool IsYes(const HttpReply& reply, std::string_view verb, const std::string& name) const {
    return Answer(reply, verb, name).value("boolean", false);
  }

  [[noreturn]] void Declined(std::string_view verb, const std::string& name) const {
    Fail("cannot ", verb, " ", Locate(name), ": the server answered false, and gave no reason");
  }

  Uri uri_;
  NameNodes nodes_;
};

}  // namespace

std::shared_ptr<FileTree> OpenHdfs(const Uri& given) {
  Uri uri = given;
  if (uri.authority.empty()) uri.authority = DefaultCluster();
  const bool has_port = uri.authority.find(':') != std::string::npos;
  std::vector<std::string> addresses;
  if (uri.scheme == "hdfs" || !has_port) addresses = ConfiguredNameNodes(uri);
  if (addresses.empty() && uri.scheme == "hdfs") return OpenLibHdfs(uri);
  if (addresses.empty()) {
    const bool secure = uri.scheme == "swebhdfs";
    const std::string port = secure ? ":9871" : ":9870";
    addresses = {Cat(secure ? "https://" : "http://", uri.authority, has_port ? "" : port)};
  }
  return std::make_shared<WebHdfs>(std::move(uri), std::move(addresses));
}

}  // namespace zipchain
