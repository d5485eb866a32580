import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;

/** Spark 2 or 3 with Hive's tables. Its settings are system properties. */
public class OldSpark {
  public static void main(String[] arguments) throws Exception {
    Answers answers = new Answers();
    SparkSession session = SparkSession.builder().enableHiveSupport().getOrCreate();
    session.sparkContext().setLogLevel("ERROR");
    answers.serve(
        statement ->
            session.sql(statement).collectAsList().stream()
                .map(row -> row.mkString("\0").replaceAll("(?<![^\0])null(?![^\0])", "NULL"))
                .map(line -> line.replace('\0', '\t'))
                .collect(Collectors.toList()));
  }
}
