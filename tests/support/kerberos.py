"""MIT's KDC on loopback, with a service hive/localhost and a user etl."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.program import write
from support.servers import INSTALLED, await_port, free_ports, running

REALM = "EXAMPLE.COM"


def write_site(path, settings):
    """Writes one of Hadoop's or Hive's files of settings."""
    entries = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in settings.items()
    )
    write(path, f"<configuration>{entries}</configuration>")


@dataclass
class Realm:
    folder: Path

    @property
    def env(self):
        """For a client, who then has the ticket of etl."""
        return {
            "KRB5_CONFIG": str(self.folder / "krb5.conf"),
            "KRB5CCNAME": str(self.folder / "ticket"),
        }

    @property
    def java_flag(self):
        return f"-Djava.security.krb5.conf={self.folder}/krb5.conf"


@contextmanager
def kdc(folder):
    [port] = free_ports(1)
    write(
        folder / "krb5.conf",
        f"""[libdefaults]
        default_realm = {REALM}
        dns_lookup_kdc = false
        dns_canonicalize_hostname = false
        udp_preference_limit = 1
        [realms]
        {REALM} = {{
          kdc = 127.0.0.1:{port}
          kdc_listen = 127.0.0.1:{port}
          kdc_tcp_listen = 127.0.0.1:{port}
          database_name = {folder}/principals
          key_stash_file = {folder}/stash
        }}
        """.replace("\n        ", "\n"),
    )
    realm = Realm(folder)
    env = os.environ | realm.env | {"KRB5_KDC_PROFILE": realm.env["KRB5_CONFIG"]}

    def run(program, *words):
        subprocess.run([INSTALLED / "krb5" / program, *words], env=env, check=True)

    run("sbin/kdb5_util", "create", "-s", "-P", "for-tests-only")
    for principal in ("hive/localhost", "etl"):
        run("sbin/kadmin.local", "addprinc", "-randkey", principal)
        run("sbin/kadmin.local", "ktadd", "-k", folder / "keytab", principal)
    with running([INSTALLED / "krb5/sbin/krb5kdc", "-n"], folder / "kdc.log", env=env) as process:
        await_port(port, process, folder / "kdc.log")
        run("bin/kinit", "-kt", folder / "keytab", "etl")
        yield realm
