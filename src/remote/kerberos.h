// Thrift's SASL transport with the mechanism GSSAPI (RFC 4752), on the system's Kerberos library.
//
// While signing in, each message is a status byte, a length and a token:
//
//   client: START "GSSAPI", then OK with each token    server: OK with each token
//   server: OK with the protections that it offers     client: COMPLETE with the one that it takes
//   server: COMPLETE
//
// After that, each message is a length and its bytes, which are wrapped if a protection was taken.
#pragma once

#include <gssapi/gssapi.h>

#include "remote/socket.h"

namespace zipchain {

// Waits for the reply to a call that did not sign in, and tells whether the server answers as one
// that wants SASL: with a status of SASL's, or by hanging up.
bool RefusesAsSasl(Socket& socket);

class KerberosSession {
 public:
  // Signs in with the ticket from kinit. `principal` is the server's, as hive-site.xml has it, such
  // as hive/_HOST@EXAMPLE.COM.
  KerberosSession(Socket& socket, const std::string& principal);

  // Gives the ticket's user, without a host or a realm.
  std::string User() const;
  void Send(std::string_view message);
  std::string Receive();

 private:
  void Authenticate();
  void ChooseProtection();
  void SendStep(char status, std::string_view token);
  std::string ReceiveStep();
  std::string ReadSized();
  std::string Wrapped(std::string_view plain, bool encrypts) const;
  std::string Unwrapped(std::string_view wrapped) const;
  void Expect(OM_uint32 major, OM_uint32 minor) const;

  Socket& socket_;
  std::string service_;
  std::shared_ptr<gss_ctx_id_t> context_;
  char protection_ = 0;
};

}  // namespace zipchain
