"""HDFS as clusters have it: two NameNodes, HttpFS, and Kerberos."""

import getpass
import os
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from support import engines, servers
from support.program import write
from support.proxy import Proxy


@contextmanager
def cluster(folder, *arguments):
    """Gives a function that takes the statements of Cluster.java."""
    with servers.java8("cluster", "cluster/Cluster.java", folder, *map(str, arguments)) as process:
        control = partial(engines.ask, process, folder)
        control("ready")
        yield control


@pytest.fixture
def z(z):
    z.env = os.environ | {
        "HADOOP_CONF_DIR": os.path.abspath("conf"),
        "HADOOP_USER_NAME": getpass.getuser(),
        "ZIPCHAIN_CACHE_DIR": os.path.abspath("cache"),
    }
    return z


def night(z, root, number):
    """A load and a publish, after which both hold every day so far."""
    assert z.load(number, f"id,v\n1,{number}\n", table=f"{root}/t")["commit"] == number
    assert z.json(f"publish {root}/t {root}/out")["commit"] == number
    assert z.json(f"publish {root}/t {root}/out")["written"] == []
    assert z.json(f"audit {root}/out --key id")["rows"] == number
    assert len(z.history(table=f"{root}/t")) == number


def test_ha_a_failover_within_a_load_and_a_publish_is_borne(z, tmp_path):
    ports = servers.free_ports(4)
    with cluster(tmp_path, "ha", *ports) as control, Proxy(ports[2]) as a, Proxy(ports[3]) as b:
        config = Path("conf/hdfs-site.xml").read_text()
        for proxy in (a, b):
            config = config.replace(f":{proxy.target_port}<", f":{proxy.server_port}<")
        write("client/hdfs-site.xml", config)
        z.env["HADOOP_CONF_DIR"] = os.path.abspath("client")
        z("init hdfs://lake/t --key id")
        night(z, "hdfs://lake", 1)
        # Just before the commit, an upload of the publish, and its swap.
        moments = ["op=RENAME&destination=%2Ft%2Flog", "op=CREATE", "destination=%2Fout%2Fdt"]

        def fail_over(method, path, _):
            if moments and moments[0] in path:
                moments.pop(0)
                control("failover")

        a.fault = b.fault = fail_over
        night(z, "webhdfs://lake", 2)
        assert moments == []
        z.env["HADOOP_CONF_DIR"] = os.path.abspath("conf")
        control("failover")
        control("crash")
        night(z, "hdfs://", 3)
        assert z.json("verify hdfs://lake/t")["faults"] == []


def test_ha_a_standby_alone_and_safe_mode_are_named(z, tmp_path):
    ports = servers.free_ports(4)
    with cluster(tmp_path, "ha", *ports) as control:
        z.fails(1, f"init webhdfs://127.0.0.1:{ports[3]}/t --key id", saying=["standby"])
        control("enter safe mode")
        z.fails(1, f"init webhdfs://127.0.0.1:{ports[2]}/t --key id", saying=["safe mode"])
        waiting = z.start("init hdfs://lake/t --key id")
        time.sleep(1)
        control("leave safe mode")
        assert waiting.wait() == 0


def test_httpfs_keeps_the_record_and_says_why_it_refuses(z, tmp_path):
    [port] = servers.free_ports(1)
    root = f"webhdfs://127.0.0.1:{port}"
    with cluster(tmp_path, "httpfs", port) as control:
        z(f"init {root}/t --key id")
        for number in (1, 2, 3):
            night(z, root, number)
        control("enter safe mode")
        z.fails(1, f"rollback {root}/t --to 2022-01-01", saying=["safe mode"])
        control("leave safe mode")
        night(z, root, 4)


def test_kerberos_works_with_a_ticket_and_says_when_there_is_none(z, tmp_path):
    with cluster(tmp_path, "kerberos"):
        literal = '[libdefaults]\n dns_canonicalize_hostname = false\n qualify_shortname = ""\n'
        write("krb5.conf", Path("conf/krb5.conf").read_text().replace("[libdefaults]", literal))
        z.env |= {"KRB5_CONFIG": f"{tmp_path}/krb5.conf", "KRB5CCNAME": f"{tmp_path}/tickets"}
        z.env["HADOOP_USER_NAME"] = "not-the-principal"

        def kinit(*flags):
            program = servers.INSTALLED / "krb5/bin/kinit"
            subprocess.run([program, *flags, "-kt", "conf/keytab", "etl"], env=z.env, check=True)

        z.fails(1, "init hdfs:///t --key id", saying=["Kerberos", "kinit"])
        kinit()
        z("init hdfs:///t --key id")
        night(z, "hdfs://", 1)
        kinit("-l", "5s")
        time.sleep(6)
        z.fails(1, "rollback hdfs:///t --to 2021-01-01", saying=["expired", "kinit"])
        kinit()
        night(z, "hdfs://", 2)
