import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Runs HDFS in a folder, prints its WebHDFS port, and stops when its standard input ends. */
public class Hdfs {
  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.set("dfs.namenode.http-bind-host", "127.0.0.1");
    settings.set("dfs.datanode.hostname", "127.0.0.1");
    try (MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(settings, new File(arguments[0])).numDataNodes(1).build()) {
      cluster.waitActive();
      System.out.println("port " + cluster.getNameNode().getHttpAddress().getPort());
      System.in.readAllBytes();
    }
    System.exit(0);
  }
}
