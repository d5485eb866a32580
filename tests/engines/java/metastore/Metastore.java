import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** The metastore of Hive 2 or 3 on loopback, which its own launcher cannot do. The argument is the port. */
public class Metastore {
  public static void main(String[] arguments) throws Exception {
    System.setOut(System.err);
    HiveConf settings = new HiveConf();
    IHMSHandler handler = RetryingHMSHandler.getProxy(settings, new HiveMetaStore.HMSHandler("tests", settings, false), false);
    // Creates the tables for locks. Each version takes other arguments.
    for (java.lang.reflect.Method method : TxnDbUtil.class.getMethods()) {
      if (method.getName().equals("prepDb"))
        method.invoke(null, method.getParameterCount() == 0 ? new Object[0] : new Object[] {settings});
    }
    TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(handler))).serve();
  }
}
