// Arrow does all but the conditional PUT, which it lacks.
#include <arrow/filesystem/s3fs.h>

#include <atomic>
#include <cstdlib>

#include "base/error.h"
#include "remote/arrow_storage.h"
#include "remote/http.h"

namespace zipchain {
namespace {

using arrow::fs::S3FileSystem;

constexpr int kTaken = 412;

std::shared_ptr<S3FileSystem> Connect(const std::string& bucket) {
  Check(arrow::fs::EnsureS3Initialized());
  arrow::fs::S3Options options = arrow::fs::S3Options::Defaults();
  options.endpoint_override = Setting({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (const size_t end = options.endpoint_override.find("://"); end != std::string::npos) {
    options.scheme = options.endpoint_override.substr(0, end);
    options.endpoint_override.erase(0, end + 3);
  }
  while (options.endpoint_override.ends_with('/')) options.endpoint_override.pop_back();
  options.region = Setting({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (options.region.empty()) {
    options.region = options.endpoint_override.empty()
                         ? Unwrap(arrow::fs::ResolveS3BucketRegion(bucket))
                         : "us-east-1";
  }
  options.tls_ca_file_path = Setting({"AWS_CA_BUNDLE"});
  options.allow_delayed_open = true;  // a small file is one request
  options.connect_timeout = 10;
  options.request_timeout = 30;
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(7);
  auto files = Unwrap(S3FileSystem::Make(options));
  // Only now, so that it runs before the statics that the first client made are destroyed.
  [[maybe_unused]] static const int kAtExit =
      std::atexit([] { static_cast<void>(arrow::fs::EnsureS3Finalized()); });
  return files;
}

class S3Storage final : public ArrowStorage {
 public:
  S3Storage(const std::shared_ptr<S3FileSystem>& files, const Uri& uri)
      : ArrowStorage(files, uri, Child(uri.authority, uri.path)), options_(files->options()) {}

  bool CreateIfAbsent(const std::string& name, std::string_view content) override {
    if (!checked_) BeforeAttempt([&] { CheckCondition(Child(Parent(name), "condition-check")); });
    const HttpReply reply = PutIfAbsent(name, content);
    // After a lost reply, what is there may be ours.
    return reply.ok() || (reply.repeated && Read(name) == content);
  }

 private:
  // A store that ignores the condition would let two writers overwrite each other's commits.
  void CheckCondition(const std::string& name) {
    constexpr std::string_view kContent = "Shows that this store refuses to overwrite a file.\n";
    for (int i = 0; i < 2 && !checked_; ++i) checked_ = !PutIfAbsent(name, kContent).ok();
    if (checked_) return;
    Fail("the store of ", Locate(""),
         " ignores If-None-Match on PUT, so a commit there could overwrite another; ",
         "keep the table on a store with conditional writes, and only publish to this one");
  }

  HttpReply PutIfAbsent(const std::string& name, std::string_view content) const {
    const std::string host = !options_.endpoint_override.empty()
                                 ? options_.endpoint_override
                                 : Cat("s3.", options_.region, ".amazonaws.com",
                                       options_.region.starts_with("cn-") ? ".cn" : "");
    const TemporaryFile body = OpenTemporaryFile();
    std::fwrite(content.data(), 1, content.size(), body.get());
    HttpRequest request{.method = "PUT",
                        .url = Cat(options_.scheme, "://", host, "/", EscapePath(PathOf(name))),
                        .headers = {"If-None-Match: *", "x-amz-content-sha256: UNSIGNED-PAYLOAD"},
                        .upload = body.get(),
                        .sigv4 = Cat("aws:amz:", options_.region, ":s3"),
                        .user = options_.GetAccessKey(),
                        .password = options_.GetSecretKey()};
    if (const std::string token = options_.GetSessionToken(); !token.empty())
      request.headers.push_back("x-amz-security-token: " + token);
    HttpReply reply = Send(request, Locate(name));
    // The body of a refusal may quote the credentials.
    if (!reply.ok() && reply.status != kTaken)
      Fail("cannot create ", Locate(name), ": HTTP ", reply.status, " to a conditional PUT");
    return reply;
  }

  arrow::fs::S3Options options_;
  std::atomic<bool> checked_ = false;
};

}  // namespace

std::shared_ptr<FileTree> OpenS3(const Uri& uri) {
  return std::make_shared<S3Storage>(Connect(uri.authority), uri);
}

}  // namespace zipchain
