#include "remote/kerberos.h"

#include <gssapi/gssapi_krb5.h>

#include "base/error.h"
#include "encoded/thrift.h"

namespace zipchain {
namespace {

constexpr char kSaslStart = 1;
constexpr char kSaslOk = 2;
constexpr char kSaslBad = 3;
constexpr char kSaslError = 4;
constexpr char kSaslComplete = 5;

// The bits of Hadoop's authentication, integrity and privacy.
constexpr char kUnprotected = 1;
constexpr char kSigned = 2;
constexpr char kEncrypted = 4;
constexpr int64_t kLongestFrame = int64_t{64} << 20;

gss_buffer_desc BufferOf(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

// Takes the bytes of a buffer that the library has filled, and gives the buffer back.
std::string Released(gss_buffer_desc& buffer) {
  std::string bytes(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 minor = 0;
  gss_release_buffer(&minor, &buffer);
  return bytes;
}

std::shared_ptr<gss_name_t> EmptyName() {
  return {new gss_name_t(GSS_C_NO_NAME), [](gss_name_t* name) {
            OM_uint32 minor = 0;
            gss_release_name(&minor, name);
            delete name;
          }};
}

}  // namespace

bool RefusesAsSasl(Socket& socket) {
  const int first = socket.Peek();
  return first == kSaslBad || first == kSaslError || first == EOF;
}

KerberosSession::KerberosSession(Socket& socket, const std::string& principal)
    : socket_(socket),
      service_(principal),
      context_(new gss_ctx_id_t(GSS_C_NO_CONTEXT), [](gss_ctx_id_t* context) {
        OM_uint32 minor = 0;
        gss_delete_sec_context(&minor, context, GSS_C_NO_BUFFER);
        delete context;
      }) {
  constexpr std::string_view kAnyHost = "_HOST";
  if (const size_t host = service_.find(kAnyHost); host != std::string::npos)
    service_.replace(host, kAnyHost.size(), Lower(Split(socket.address(), ":")[0]));
  SendStep(kSaslStart, "GSSAPI");
  Authenticate();
  ChooseProtection();
}

void KerberosSession::Authenticate() {
  // Without a realm, the library finds that of the host.
  const bool has_realm = service_.find('@') != std::string::npos;
  std::string spelled = service_;
  if (!has_realm) std::ranges::replace(spelled, '/', '@');
  gss_buffer_desc text = BufferOf(spelled);
  const std::shared_ptr<gss_name_t> name = EmptyName();
  OM_uint32 minor = 0;
  OM_uint32 major = gss_import_name(
      &minor, &text, has_realm ? GSS_KRB5_NT_PRINCIPAL_NAME : GSS_C_NT_HOSTBASED_SERVICE,
      name.get());
  Expect(major, minor);
  constexpr OM_uint32 kWanted =
      GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
  for (std::string challenge;; challenge = ReceiveStep()) {
    gss_buffer_desc in = BufferOf(challenge);
    gss_buffer_desc out = GSS_C_EMPTY_BUFFER;
    major = gss_init_sec_context(&minor, GSS_C_NO_CREDENTIAL, context_.get(), *name, gss_mech_krb5,
                                 kWanted, 0, GSS_C_NO_CHANNEL_BINDINGS, &in, nullptr, &out, nullptr,
                                 nullptr);
    const std::string token = Released(out);
    Expect(major, minor);
    SendStep(kSaslOk, token);
    if ((major & GSS_S_CONTINUE_NEEDED) == 0) return;
  }
}

void KerberosSession::ChooseProtection() {
  const std::string offer = Unwrapped(ReceiveStep());
  for (const char protection : {kUnprotected, kSigned, kEncrypted}) {
    if (!offer.empty() && (offer[0] & protection) != 0) protection_ = protection;
  }
  if (protection_ == 0) Fail(socket_.address(), " offers no protection that SASL knows");
  // The other three bytes are the longest message that this side takes.
  const std::string choice = protection_ + BigEndian(protection_ == kUnprotected ? 0 : 0xffffff, 3);
  SendStep(kSaslComplete, Wrapped(choice, false));
  ReceiveStep();
}

std::string KerberosSession::User() const {
  const std::shared_ptr<gss_name_t> name = EmptyName();
  OM_uint32 minor = 0;
  gss_inquire_context(&minor, *context_, name.get(), nullptr, nullptr, nullptr, nullptr, nullptr,
                      nullptr);
  gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
  gss_display_name(&minor, *name, &text, nullptr);
  const std::string principal = Released(text);
  return principal.substr(0, principal.find_first_of("/@"));
}

void KerberosSession::Send(std::string_view message) {
  const std::string frame = protection_ == kUnprotected
                                ? std::string(message)
                                : Wrapped(message, protection_ == kEncrypted);
  socket_.Write(BigEndian(frame.size(), 4) + frame);
}

std::string KerberosSession::Receive() {
  return protection_ == kUnprotected ? ReadSized() : Unwrapped(ReadSized());
}

void KerberosSession::SendStep(char status, std::string_view token) {
  socket_.Write(Cat(status, BigEndian(token.size(), 4), token));
}

std::string KerberosSession::ReceiveStep() {
  const char status = socket_.Read(1)[0];
  std::string token = ReadSized();
  if (status == kSaslOk || status == kSaslComplete) return token;
  Fail(socket_.address(), " does not take the Kerberos ticket for ", Quoted(service_), ": ",
       EscapeControls(token.substr(0, 300)), "; check hive.metastore.kerberos.principal");
}

std::string KerberosSession::ReadSized() {
  const int64_t length = Thrift{Thrift::Kind::kI32, socket_.Read(4)}.ToNumber();
  if (length > kLongestFrame) Fail(socket_.address(), " does not answer as SASL does");
  return socket_.Read(length);
}

std::string KerberosSession::Wrapped(std::string_view plain, bool encrypts) const {
  gss_buffer_desc in = BufferOf(plain);
  gss_buffer_desc out = GSS_C_EMPTY_BUFFER;
  OM_uint32 minor = 0;
  const OM_uint32 major =
      gss_wrap(&minor, *context_, encrypts ? 1 : 0, GSS_C_QOP_DEFAULT, &in, nullptr, &out);
  Expect(major, minor);
  return Released(out);
}

std::string KerberosSession::Unwrapped(std::string_view wrapped) const {
  gss_buffer_desc in = BufferOf(wrapped);
  gss_buffer_desc out = GSS_C_EMPTY_BUFFER;
  OM_uint32 minor = 0;
  const OM_uint32 major = gss_unwrap(&minor, *context_, &in, &out, nullptr, nullptr);
  Expect(major, minor);
  return Released(out);
}

void KerberosSession::Expect(OM_uint32 major, OM_uint32 minor) const {
  if (GSS_ERROR(major) == 0) return;
  gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_display_status(&ignored, minor != 0 ? minor : major,
                     minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more, &text);
  Fail("cannot sign in to ", socket_.address(), " with Kerberos: ", EscapeControls(Released(text)),
       "; run kinit, and if the server is not ", Quoted(service_),
       ", let HIVE_CONF_DIR name the folder of its hive-site.xml");
}

}  // namespace zipchain
