import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.processors.SetProcessor;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * Hive with its metastore and Tez in one JVM. The arguments are settings, as NAME=VALUE. Each line
 * of standard input is a statement in base64; the answer is lines of "row ...", then "done" or
 * "error ...".
 */
public class Hive {
  public static void main(String[] arguments) throws Exception {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    HiveConf settings = new HiveConf();
    for (String argument : arguments) {
      String[] setting = argument.split("=", 2);
      settings.set(setting[0], setting[1]);
      System.setProperty(setting[0], setting[1]);
    }
    SessionState.start(settings).setIsHiveServerQuery(false);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      try {
        String statement = new String(Base64.getDecoder().decode(line), StandardCharsets.UTF_8);
        for (Object row : run(settings, statement)) {
          out.println("row " + row);
        }
        out.println("done");
      } catch (Exception error) {
        out.println("error " + error.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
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
