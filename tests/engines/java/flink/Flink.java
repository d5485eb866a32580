import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/** Runs each argument as a statement of streaming SQL, in a cluster of its own on loopback. */
public class Flink {
  public static void main(String[] statements) throws Exception {
    Configuration settings = Configuration.fromMap(Map.of(
        "execution.runtime-mode", "streaming",
        "parallelism.default", "1",
        "jobmanager.rpc.address", "127.0.0.1",
        "jobmanager.bind-host", "127.0.0.1",
        "taskmanager.host", "127.0.0.1",
        "taskmanager.bind-host", "127.0.0.1",
        "rest.address", "127.0.0.1",
        "rest.bind-address", "127.0.0.1",
        "rest.bind-port", "0"));
    TableEnvironment tables = TableEnvironment.create(settings);
    for (String statement : statements) {
      tables.executeSql(statement).await();
    }
    System.exit(0);
  }
}
