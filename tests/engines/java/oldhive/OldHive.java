import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.processors.SetProcessor;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Hive 2 or 3 with its metastore and MapReduce in one JVM. The arguments are NAME=VALUE. */
public class OldHive {
  public static void main(String[] arguments) throws Exception {
    Answers answers = new Answers();
    HiveConf settings = new HiveConf();
    for (String argument : arguments) {
      String[] setting = argument.split("=", 2);
      settings.set(setting[0], setting[1]);
      System.setProperty(setting[0], setting[1]);
    }
    SessionState.start(settings);
    answers.serve(statement -> run(settings, statement));
  }

  private static List<Object> run(HiveConf settings, String statement) throws Exception {
    List<Object> rows = new ArrayList<>();
    if (statement.startsWith("SET ")) {
      new SetProcessor().run(statement.substring("SET ".length()));
      return rows;
    }
    Driver driver = new Driver(settings);
    try {
      driver.setMaxRows(1_000_000);
      CommandProcessorResponse outcome = driver.run(statement);
      if (outcome.getResponseCode() != 0) throw new Exception(outcome.getErrorMessage());
      driver.getResults(rows);
      return rows;
    } finally {
      driver.close();
    }
  }
}
