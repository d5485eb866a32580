import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.processors.SetProcessor;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Hive with its metastore and Tez in one JVM. The arguments are settings, as NAME=VALUE. */
public class Hive {
  public static void main(String[] arguments) throws Exception {
    Answers answers = new Answers();
    HiveConf settings = new HiveConf();
    for (String argument : arguments) {
      String[] setting = argument.split("=", 2);
      settings.set(setting[0], setting[1]);
      System.setProperty(setting[0], setting[1]);
    }
    SessionState.start(settings).setIsHiveServerQuery(false);
    answers.serve(statement -> run(settings, statement));
  }

  private static List<Object> run(HiveConf settings, String statement) throws Exception {
    List<Object> rows = new ArrayList<>();
    if (statement.startsWith("SET ")) {
      new SetProcessor().run(statement.substring(4));
      return rows;
    }
    try (IDriver driver = DriverFactory.newDriver(settings)) {
      driver.setMaxRows(1_000_000);
      driver.run(statement);
      driver.getResults(rows);
    }
    return rows;
  }
}
