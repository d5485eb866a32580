import com.alibaba.fastjson2.*;
import com.alibaba.otter.canal.common.AbstractCanalLifeCycle;
import com.alibaba.otter.canal.connector.core.producer.MQMessageUtils;
import com.alibaba.otter.canal.parse.inbound.mysql.MysqlEventParser;
import com.alibaba.otter.canal.parse.index.MemoryLogPositionManager;
import com.alibaba.otter.canal.parse.support.AuthenticationInfo;
import com.alibaba.otter.canal.protocol.*;
import com.alibaba.otter.canal.sink.CanalEventSink;
import java.io.*;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.*;

/** Prints flat messages as Canal's Kafka producer sends them. Arguments: PORT USER PASSWORD. */
public class Canal extends AbstractCanalLifeCycle implements CanalEventSink<List<CanalEntry.Entry>> {
  final PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true);
  final ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);
  long id;

  public boolean sink(List<CanalEntry.Entry> entries, InetSocketAddress from, String destination) {
    entries.removeIf(entry -> entry.getEntryType() != CanalEntry.EntryType.ROWDATA);
    for (FlatMessage flat : MQMessageUtils.messageConverter(
        MQMessageUtils.buildMessageData(new Message(++id, false, entries), pool), id)) {
      out.writeBytes(JSON.toJSONBytes(flat, JSONWriter.Feature.WriteNulls));
      out.println();
    }
    return true;
  }

  public void interrupt() {}

  public static void main(String[] arguments) throws Exception {
    Canal sink = new Canal();
    System.setOut(System.err);
    MysqlEventParser parser = new MysqlEventParser();
    parser.setDestination("capture");
    parser.setSlaveId(93);
    parser.setParallel(false);
    parser.setMasterInfo(new AuthenticationInfo(
        new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), arguments[1], arguments[2]));
    MemoryLogPositionManager positions = new MemoryLogPositionManager();
    positions.start();
    parser.setLogPositionManager(positions);
    parser.setEventSink(sink);
    parser.start();
    System.err.println("started");
    Thread.currentThread().join();
  }
}
