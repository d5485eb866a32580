// Arrow does all but the conditional PUT and the GET of a whole object, which it lacks.
#include <arrow/filesystem/s3fs.h>

#include <atomic>
#include <cstdlib>

#include "base/error.h"
#include "remote/arrow_storage.h"
#include "remote/http.h"

namespace zipchain {
namespace {

using arrow::fs::S3FileSystem;

// Aliyun's OSS takes a bucket only as part of the host's name.
bool IsVirtualHosted(const std::string& endpoint, const std::string& style) {
  if (style.empty()) return Split(endpoint, ":")[0].ends_with(".aliyuncs.com");
  if (style != "virtual" && style != "path") WrongCall("ZIPCHAIN_S3_ADDRESSING is virtual or path");
  return style == "virtual";
}

// Only the code of an error, since the rest may quote the credentials.
std::string ErrorCodeOf(const HttpReply& reply) {
  constexpr std::string_view kTag = "<Code>";
  const size_t tag = reply.body.find(kTag);
  if (tag == std::string::npos) return "";
  const std::string rest = reply.body.substr(tag + kTag.size(), 64);
  return EscapeControls(rest.substr(0, rest.find('<')));
}

// It must be called after the SDK has made its statics, so that it runs before they are destroyed.
void FinalizeAtExit() {
  [[maybe_unused]] static const int kAtExit =
      std::atexit([] { static_cast<void>(arrow::fs::EnsureS3Finalized()); });
}

// Arrow gives the three parts one by one, so a refresh between them shows as another key.
AwsKeys KeysOf(const arrow::fs::S3Options& options) {
  AwsKeys keys;
  for (std::string key = options.GetAccessKey(); key != keys.access_key;
       key = options.GetAccessKey())
    keys = {key, options.GetSecretKey(), options.GetSessionToken()};
  return keys;
}

std::shared_ptr<S3FileSystem> Connect(const std::string& bucket, const LentAccess& lent) {
  using arrow::fs::S3Options;
  const auto setting = [](const std::string& given, std::initializer_list<const char*> variables) {
    return given.empty() ? GetEnv(variables) : given;
  };
  Check(arrow::fs::EnsureS3Initialized());
  const auto& [access_key, secret_key, session_token] = lent.keys;
  S3Options options = access_key.empty()
                          ? S3Options::Defaults()
                          : S3Options::FromAccessKey(access_key, secret_key, session_token);
  options.endpoint_override = setting(lent.endpoint, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (const size_t end = options.endpoint_override.find("://"); end != std::string::npos) {
    options.scheme = options.endpoint_override.substr(0, end);
    options.endpoint_override.erase(0, end + 3);
  }
  while (options.endpoint_override.ends_with('/')) options.endpoint_override.pop_back();
  options.region = setting(lent.region, {"AWS_REGION", "AWS_DEFAULT_REGION"});
  // With an endpoint, the SDK takes the profile's region.
  if (options.region.empty() && options.endpoint_override.empty())
    options.region = Unwrap(arrow::fs::ResolveS3BucketRegion(bucket));
  options.force_virtual_addressing = IsVirtualHosted(
      options.endpoint_override, setting(lent.addressing, {"ZIPCHAIN_S3_ADDRESSING"}));
  options.tls_ca_file_path = GetEnv({"AWS_CA_BUNDLE"});
  if (options.tls_ca_file_path.empty()) options.tls_ca_file_path = TrustedAuthorities();
  options.allow_delayed_open = true;  // a small file is one request
  options.connect_timeout = 10;
  options.request_timeout = 30;
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(7);
  auto files = Unwrap(S3FileSystem::Make(options));
  FinalizeAtExit();
  return files;
}

class S3Storage final : public ArrowStorage {
 public:
  S3Storage(const std::shared_ptr<S3FileSystem>& files, const Uri& uri)
      : ArrowStorage(files, uri, Child(uri.authority, uri.path)),
        options_(files->options()),
        region_(files->region()),
        uri_(uri) {}

  bool CreateIfAbsent(const std::string& name, std::string_view content) override {
    if (!checked_) SafeToRetry([&] { CheckCondition(Child(Parent(name), "condition-check")); });
    const HttpReply reply = PutIfAbsent(name, content);
    // After a lost reply, what is there may be ours.
    return reply.ok() || (reply.repeated && Read(name) == content);
  }

  // Arrow asks for the size and then for that many bytes, which may by then be another object's.
  std::string Read(const std::string& name) override {
    HttpReply reply = Send(RequestFor("GET", name), Locate(name), {.reason = ErrorCodeOf});
    if (!reply.ok())
      Fail("cannot open ", Locate(name), ": HTTP ", reply.status, " ", ErrorCodeOf(reply));
    return std::move(reply.body);
  }

 private:
  // A store that ignores the condition would let two writers overwrite each other's commits.
  void CheckCondition(const std::string& name) {
    constexpr std::string_view kContent = "Shows that this store refuses to overwrite a file.\n";
    for (int i = 0; i < 2 && !checked_; ++i) checked_ = !PutIfAbsent(name, kContent).ok();
    if (checked_) return;
    Fail("the store of ", Locate(""), " ignores ",
         is_oss_ ? "x-oss-forbid-overwrite" : "If-None-Match",
         " on PUT, so a commit there could overwrite another; ",
         "keep the table on a store with conditional writes, and only publish to this one");
  }

  std::string UrlOf(const std::string& name) const {
    const std::string host =
        !options_.endpoint_override.empty()
            ? options_.endpoint_override
            : Cat("s3.", region_, ".amazonaws.com", region_.starts_with("cn-") ? ".cn" : "");
    return options_.force_virtual_addressing
               ? Cat(options_.scheme, "://", uri_.authority, ".", host, "/",
                     EscapePath(Child(uri_.path, name)))
               : Cat(options_.scheme, "://", host, "/", EscapePath(PathOf(name)));
  }

  HttpRequest RequestFor(const char* method, const std::string& name) const {
    const AwsKeys keys = KeysOf(options_);
    HttpRequest request{.method = method,
                        .url = UrlOf(name),
                        .headers = {"x-amz-content-sha256: UNSIGNED-PAYLOAD"},
                        .sigv4 = keys.access_key.empty() ? "" : Cat("aws:amz:", region_, ":s3"),
                        .user = keys.access_key,
                        .password = keys.secret_key,
                        .authorities = options_.tls_ca_file_path};
    if (!keys.session_token.empty())
      request.headers.push_back("x-amz-security-token: " + keys.session_token);
    return request;
  }

  // Succeeds, or says that the name is taken.
  HttpReply PutIfAbsent(const std::string& name, std::string_view content) {
    const bool is_oss = is_oss_;
    const TemporaryFile body = OpenTemporaryFile();
    std::fwrite(content.data(), 1, content.size(), body.get());
    HttpRequest request = RequestFor("PUT", name);
    request.headers.emplace_back(is_oss ? "x-oss-forbid-overwrite: true" : "If-None-Match: *");
    request.upload = body.get();
    request.conflict_is_final = is_oss;
    HttpReply reply = Send(request, Locate(name), {.reason = ErrorCodeOf});
    const std::string code = ErrorCodeOf(reply);
    if (reply.ok() || (is_oss ? code == "FileAlreadyExists" : reply.status == 412)) return reply;
    // The other header is tried only by the check, which shows whether it works.
    if (checked_ || is_oss || (reply.status != 501 && code != "NotImplemented"))
      Fail("cannot create ", Locate(name), ": HTTP ", reply.status, " ", code,
           " to a conditional PUT");
    is_oss_ = true;
    return PutIfAbsent(name, content);
  }

  arrow::fs::S3Options options_;
  std::string region_;
  Uri uri_;
  std::atomic<bool> is_oss_ = false;
  std::atomic<bool> checked_ = false;
};

}  // namespace

std::shared_ptr<FileTree> OpenS3(const Uri& uri) { return OpenS3With(uri, {}); }

std::shared_ptr<FileTree> OpenS3With(const Uri& uri, const LentAccess& lent) {
  return std::make_shared<S3Storage>(Connect(uri.authority, lent), uri);
}

std::function<AwsKeys()> OwnAwsKeys() {
  Check(arrow::fs::EnsureS3Initialized());
  const auto options = arrow::fs::S3Options::Defaults();
  KeysOf(options);
  FinalizeAtExit();
  return [options] { return KeysOf(options); };
}

}  // namespace zipchain
