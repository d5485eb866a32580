import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Base64;
import java.util.List;

/**
 * Each line of standard input is a statement in base64. The answer is lines of "row ...", and then
 * "done" or "error ...".
 */
class Answers {
  interface Engine {
    List<?> run(String statement) throws Exception;
  }

  private final PrintStream out;

  /** From here on, all else that is printed goes to standard error. */
  Answers() throws Exception {
    out = new PrintStream(System.out, true, "UTF-8");
    System.setOut(System.err);
  }

  void serve(Engine engine) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      try {
        for (Object row : engine.run(new String(Base64.getDecoder().decode(line), "UTF-8"))) {
          out.println("row " + row);
        }
        out.println("done");
      } catch (Throwable error) {
        error.printStackTrace();
        out.println("error " + error.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }
}
