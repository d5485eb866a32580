import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.*;
import java.util.Properties;

/** Prints the value of each change on a line. Its arguments are settings, as NAME=VALUE. */
public class Debezium {
  public static void main(String[] arguments) throws Exception {
    PrintStream feed = new PrintStream(new FileOutputStream(FileDescriptor.out), true, "UTF-8");
    System.setOut(System.err);
    Properties settings = new Properties();
    settings.load(new StringReader(String.join("\n", arguments)));
    DebeziumEngine.create(Json.class).using(settings).notifying(change -> feed.println(change.value())).build().run();
  }
}
