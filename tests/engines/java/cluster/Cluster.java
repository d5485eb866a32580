import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.http.server.HttpFSServerWebServer;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.NameNodeAdapter;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.ProxyUsers;

/**
 * HDFS in the working folder: "ha PORT PORT PORT PORT" with two NameNodes, "httpfs PORT" behind
 * that gateway, or "kerberos" with a KDC and the keytab of the user etl. A client's files go to
 * conf/. The statements are "ready", "failover", "crash", "enter safe mode" and "leave safe mode".
 */
public class Cluster {
  private static final File CONF = new File("conf").getAbsoluteFile();
  private static final Configuration settings = new Configuration();
  private static MiniDFSCluster cluster;
  private static int active = 0;

  public static void main(String[] arguments) throws Exception {
    Answers answers = new Answers();
    CONF.mkdirs();
    String user = System.getProperty("user.name");
    settings.set("dfs.datanode.hostname", "127.0.0.1");
    settings.set("hadoop.proxyuser." + user + ".hosts", "127.0.0.1");
    settings.set("hadoop.proxyuser." + user + ".groups", "*");
    MiniDFSCluster.Builder builder = new MiniDFSCluster.Builder(settings, new File("data"));
    if (arguments[0].equals("ha")) builder.nnTopology(twoNameNodes(arguments));
    if (arguments[0].equals("kerberos")) secure();
    cluster = builder.numDataNodes(1).build();
    cluster.waitActive();
    if (arguments[0].equals("ha")) cluster.transitionToActive(active);
    cluster.getFileSystem(active).setPermission(new Path("/"), new FsPermission((short) 0777));
    Configuration client = cluster.getConfiguration(active);
    if (arguments[0].equals("ha")) client.set("fs.defaultFS", "hdfs://lake");
    if (arguments[0].equals("kerberos")) {
      int port = cluster.getNameNode().getHttpAddress().getPort();
      client.set("dfs.namenode.http-address", "localhost:" + port);
    }
    write(client, "hdfs-site.xml");
    if (arguments[0].equals("httpfs")) startHttpFs(arguments[1]);
    answers.serve(Cluster::run);
  }

  private static MiniDFSNNTopology twoNameNodes(String[] ports) {
    MiniDFSNNTopology.NSConf service = new MiniDFSNNTopology.NSConf("lake");
    for (int i = 0; i < 2; i++) {
      service.addNN(
          new MiniDFSNNTopology.NNConf("nn" + i)
              .setIpcPort(Integer.parseInt(ports[1 + i]))
              .setHttpPort(Integer.parseInt(ports[3 + i])));
    }
    settings.set(
        "dfs.client.failover.proxy.provider.lake",
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    return new MiniDFSNNTopology().addNameservice(service);
  }

  private static void secure() throws Exception {
    MiniKdc kdc = new MiniKdc(MiniKdc.createConf(), CONF);
    kdc.start();
    File keytab = new File(CONF, "keytab");
    kdc.createPrincipal(keytab, "hdfs/localhost", "HTTP/localhost", "etl");
    Files.copy(kdc.getKrb5conf().toPath(), new File(CONF, "krb5.conf").toPath());
    String realm = "@" + kdc.getRealm();
    for (String node : new String[] {"dfs.namenode.", "dfs.datanode."}) {
      settings.set(node + "kerberos.principal", "hdfs/localhost" + realm);
      settings.set(node + "keytab.file", keytab.getPath());
    }
    for (String web : new String[] {"dfs.web.", "hadoop.http."}) {
      settings.set(web + "authentication.kerberos.principal", "HTTP/localhost" + realm);
      settings.set(web + "authentication.kerberos.keytab", keytab.getPath());
    }
    settings.set("hadoop.security.authentication", "kerberos");
    settings.set("hadoop.http.authentication.type", "kerberos");
    settings.setBoolean("dfs.block.access.token.enable", true);
    settings.setBoolean("ignore.secure.ports.for.testing", true);
    UserGroupInformation.setConfiguration(settings);
  }

  private static void startHttpFs(String port) throws Exception {
    for (String folder : new String[] {"home", "config", "log", "temp"}) {
      System.setProperty("httpfs." + folder + ".dir", CONF.getPath());
    }
    Files.write(new File(CONF, "httpfs-signature.secret").toPath(), "for tests".getBytes());
    Configuration own = new Configuration(false);
    own.set("httpfs.http.hostname", "127.0.0.1");
    own.set("httpfs.http.port", port);
    write(own, "httpfs-site.xml");
    Thread server =
        new Thread(
            () -> {
              try {
                HttpFSServerWebServer.main(new String[0]);
              } catch (Exception error) {
                throw new RuntimeException(error);
              }
            });
    server.start();
    while (!answers("http://127.0.0.1:" + port + "/webhdfs/v1/")) Thread.sleep(100);
    // HttpFS has put its own rules in the place of the NameNode's, which shares this JVM.
    ProxyUsers.refreshSuperUserGroupsConfiguration(settings);
  }

  private static boolean answers(String url) {
    try {
      return ((HttpURLConnection) new URL(url).openConnection()).getResponseCode() > 0;
    } catch (IOException error) {
      return false;
    }
  }

  private static void write(Configuration configuration, String name) throws Exception {
    try (OutputStream out = new FileOutputStream(new File(CONF, name))) {
      configuration.writeXml(out);
    }
  }

  private static List<Object> run(String statement) throws Exception {
    if (statement.equals("enter safe mode")) {
      NameNodeAdapter.enterSafeMode(cluster.getNameNode(active), false);
    } else if (statement.equals("leave safe mode")) {
      NameNodeAdapter.leaveSafeMode(cluster.getNameNode(active));
    } else if (!statement.equals("ready")) {
      if (statement.equals("crash")) cluster.shutdownNameNode(active);
      else cluster.transitionToStandby(active);
      // For a while neither is active.
      Thread.sleep(500);
      cluster.transitionToActive(active = 1 - active);
    }
    return Collections.emptyList();
  }
}
