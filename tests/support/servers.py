"""SeaweedFS, HDFS and Spark, each on loopback and for the length of a `with`."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.program import ROOT

INSTALLED = Path(sys.prefix)
BUCKET = "warehouse"
SECRET = "secret-for-tests-only"
JVM_FLAGS = [
    "-Xmx3g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8",
    "-Djava.net.preferIPv4Stack=true",
]  # fmt: skip


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [held.getsockname()[1] for held in sockets]


@contextmanager
def running(words, log, **options):
    with open(log, "w") as errors:
        process = subprocess.Popen(words, stderr=errors, **{"stdout": errors} | options)
        try:
            yield process
        finally:
            process.kill()
            process.wait()


class Restartable(ExitStack):
    """As `running`, for a server that a test stops and starts again. Its log begins anew too."""

    def __init__(self, words, log, **options):
        super().__init__()
        self.words, self.log, self.options = words, log, options
        self.start()

    def start(self):
        self.process = self.enter_context(running(self.words, self.log, **self.options))

    def stop(self, signal):
        self.process.send_signal(signal)
        self.process.wait(30)

    def restart(self, signal):
        self.stop(signal)
        self.start()


def await_port(port, process, log):
    for _ in range(3000):
        assert process.poll() is None, log.read_text()[-4000:]
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(log.read_text()[-4000:])


def java(engine, folder, *arguments, zone="UTC", flags=(), classpath=None, main=None, **streams):
    """Runs tests/engines/java/ENGINE with pipes to its standard input and output."""
    packages = ("net", "lang", "lang.invoke", "nio", "util", "util.concurrent.atomic")
    words = [
        "java", *JVM_FLAGS, f"-Djava.io.tmpdir={folder}", f"-Duser.timezone={zone}",
        *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in packages),
        *flags, "-cp", classpath or (INSTALLED / f"{engine}.classpath").read_text(),
        main or ROOT / f"tests/engines/java/{engine}/{engine.title()}.java", *arguments,
    ]  # fmt: skip
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return running(words, folder / "log", cwd=folder, encoding="utf-8", **pipes | streams)


def compiled(engine, source, folder, javac="javac"):
    """Compiles a source that answers statements, and gives its class path, with conf/ on it."""
    libraries = (INSTALLED / f"{engine}.classpath").read_text()
    (folder / "conf").mkdir(exist_ok=True)
    sources = [ROOT / "tests/engines/java" / name for name in (source, "Answers.java")]
    flags = ["-proc:none", "-nowarn", "-d", folder, "-cp", libraries]
    subprocess.run([javac, *flags, *sources], check=True)
    return f"{folder}:{folder}/conf:{libraries}"


def java8(engine, source, folder, *arguments, zone="UTC", flags=()):
    """As `java`, on Java 8."""
    classpath = compiled(engine, source, folder, INSTALLED / "mysql5/bin/javac")
    words = [
        INSTALLED / "mysql5/bin/java", *JVM_FLAGS, f"-Djava.io.tmpdir={folder}",
        f"-Duser.timezone={zone}", *flags, "-cp", classpath, Path(source).stem, *arguments,
    ]  # fmt: skip
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return running(words, folder / "log", cwd=folder, encoding="utf-8", **pipes)


@contextmanager
def hdfs(folder):
    """Gives the port of WebHDFS."""
    with java("hdfs", folder, folder / "data") as process:
        line = next((line for line in process.stdout if line.startswith("port ")), None)
        assert line, (folder / "log").read_text()
        yield int(line.split()[1])


def s3_settings(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextmanager
def seaweedfs(folder, catalog_port=0):
    """Gives the port of an S3 server that checks signatures and has BUCKET. With a port for its
    Iceberg catalog, that is a table bucket."""
    import boto3

    credentials = [{"accessKey": "tests", "secretKey": SECRET}]
    identity = {
        "name": "tests",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = free_ports(len(names))
    words = [
        INSTALLED / "seaweedfs/bin/weed", "server", "-s3", f"-dir={folder}",
        f"-s3.config={folder}/s3.json",
        "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
        f"-s3.port.iceberg={catalog_port}",
        "-s3.domainName=localhost", "-master.volumeSizeLimitMB=1024", "-volume.max=40",
        *(f"-{name}={port}" for name, port in zip(names, ports, strict=True)),
    ]  # fmt: skip
    with running(words, folder / "log", cwd=folder) as process:
        await_port(ports[0], process, folder / "log")
        client = boto3.client(
            "s3tables" if catalog_port else "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{ports[0]}",
            aws_access_key_id="tests",
            aws_secret_access_key=SECRET,
        )
        if catalog_port:
            client.create_table_bucket(name=BUCKET)
            await_port(catalog_port, process, folder / "log")
        else:
            client.create_bucket(Bucket=BUCKET)
        yield ports[0]


@contextmanager
def minio(folder):
    """Gives the port of an S3 server that lends credentials through STS, and has BUCKET."""
    [port] = free_ports(1)
    (folder / "data" / BUCKET).mkdir(parents=True)
    env = {"MINIO_ROOT_USER": "tests", "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder)}
    env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    words = [INSTALLED / "minio/bin/minio", "server", "--address", f"127.0.0.1:{port}", "data"]
    with running(words, folder / "log", cwd=folder, env=env) as process:
        await_port(port, process, folder / "log")
        yield port


def credentials_for(port, path):
    """Those that a catalog lends: for the objects below one path, and nothing else."""
    import boto3

    bucket = f"arn:aws:s3:::{BUCKET}"
    objects = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
    below = {"StringLike": {"s3:prefix": f"{path}/*"}}
    statements = [
        {"Effect": "Allow", "Action": objects, "Resource": f"{bucket}/{path}/*"},
        {"Effect": "Allow", "Action": "s3:ListBucket", "Resource": bucket, "Condition": below},
    ]
    keys = {"aws_access_key_id": "tests", "aws_secret_access_key": SECRET}
    lent = boto3.client(
        "sts", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **keys
    ).assume_role(
        RoleArn="arn:aws:iam::000000000000:role/tests",
        RoleSessionName="tests",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": statements}),
    )["Credentials"]
    return {
        "AWS_ACCESS_KEY_ID": lent["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": lent["SecretAccessKey"],
        "AWS_SESSION_TOKEN": lent["SessionToken"],
    }


def iceberg_in_spark(folder, **catalogs):
    """Settings for `spark`. Each catalog is a URI; a path is read through `default_iceberg`."""
    import pyspark

    [jar] = (ROOT / ".venv/iceberg").glob(f"*-{pyspark.__version__[:3]}_*.jar")
    settings = {
        "spark.driver.extraClassPath": str(jar),
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    }
    for name, uri in ({"default_iceberg": ""} | catalogs).items():
        catalog = f"spark.sql.catalog.{name}"
        settings |= {
            catalog: "org.apache.iceberg.spark.SparkCatalog",
            f"{catalog}.type": {"": "hadoop", "http": "rest", "thrift": "hive"}[uri.split(":")[0]],
            f"{catalog}.{'uri' if uri else 'warehouse'}": uri or str(folder),
            f"{catalog}.cache-enabled": "false",
        }
    return settings


@contextmanager
def spark(folder, master, settings=None, zone="UTC"):
    import pyspark
    from pyspark.sql import SparkSession

    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_HOME=pyspark.__path__[0],
        SPARK_SCALA_VERSION="2.13" if pyspark.__version__ >= "4" else "2.12",
        PYSPARK_PYTHON=sys.executable,
        SPARK_WORKER_DIR=str(folder),
    )
    defaults = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.local.dir": str(folder),
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": zone,
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder} -Duser.timezone={zone}",
    }
    on_interrupt = signal.getsignal(signal.SIGINT)
    session = (
        SparkSession.builder.master(master).config(map=defaults | (settings or {})).getOrCreate()
    )
    try:
        yield session
    finally:
        session.stop()
        # Spark leaves its own handler, with which Ctrl-C would only fail one later test.
        signal.signal(signal.SIGINT, on_interrupt)
        # Otherwise the next session would share this JVM, with its memory and its metastore.
        gateway, pyspark.SparkContext._gateway = pyspark.SparkContext._gateway, None
        pyspark.SparkContext._jvm = None
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()
