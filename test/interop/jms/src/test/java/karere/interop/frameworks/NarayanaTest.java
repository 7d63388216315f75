package karere.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.arjuna.ats.arjuna.recovery.RecoveryManager;
import com.arjuna.ats.internal.jta.recovery.arjunacore.XARecoveryModule;
import com.arjuna.ats.jta.recovery.XAResourceRecoveryHelper;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.XASession;
import jakarta.transaction.TransactionManager;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import karere.interop.activemq.ActiveMqCase;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.TransactionContext;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Each transaction takes an order from a queue, puts it in an H2 table and sends a receipt. */
@Isolated
class NarayanaTest extends ActiveMqCase {
  private static TransactionManager manager;
  private static RecoveryManager recovery;

  private final JdbcDataSource database = new JdbcDataSource();
  private Queue receipts;

  @BeforeAll
  static void startNarayana() throws IOException {
    String log = Files.createTempDirectory(Path.of("."), "narayana").toString();
    System.setProperty("ObjectStoreEnvironmentBean.objectStoreDir", log);
    System.setProperty("ObjectStoreEnvironmentBean.communicationStore.objectStoreDir", log);
    System.setProperty("CoordinatorEnvironmentBean.transactionStatusManagerEnable", "false");
    System.setProperty("RecoveryEnvironmentBean.recoveryListener", "false");
    System.setProperty("RecoveryEnvironmentBean.recoveryBackoffPeriod", "1");
    recovery = RecoveryManager.manager(RecoveryManager.DIRECT_MANAGEMENT);
    manager = com.arjuna.ats.jta.TransactionManager.transactionManager();
  }

  @AfterAll
  static void stopNarayana() {
    recovery.terminate();
  }

  @BeforeEach
  void placeOrder() throws Exception {
    database.setURL("jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1");
    try (java.sql.Connection sql = database.getConnection()) {
      sql.createStatement().execute("CREATE TABLE orders (item VARCHAR PRIMARY KEY)");
    }
    receipts = session.createQueue(name + ".receipts");
    send(queue, "tea");
  }

  private XASession xaSession() throws JMSException {
    return doomed(new ActiveMQXAConnectionFactory(URL).createXAConnection()).createXASession();
  }

  /** Does the work, and leaves the transaction to be decided. */
  private void takeOrder(XASession messaging) throws Exception {
    javax.sql.XAConnection sql = database.getXAConnection();
    PreparedStatement insert = sql.getConnection().prepareStatement("INSERT INTO orders VALUES (?)");
    manager.begin();
    manager.getTransaction().enlistResource(messaging.getXAResource());
    manager.getTransaction().enlistResource(sql.getXAResource());
    String item = text(receive(messaging.createConsumer(queue)));
    insert.setString(1, item);
    insert.execute();
    send(messaging, receipts, "one " + item);
  }

  private List<String> rows() throws SQLException {
    List<String> items = new ArrayList<>();
    try (java.sql.Connection sql = database.getConnection()) {
      for (ResultSet rows = sql.createStatement().executeQuery("SELECT item FROM orders"); rows.next(); ) {
        items.add(rows.getString(1));
      }
    }
    return items;
  }

  private XASession crashingBeforeCommit() throws JMSException {
    ActiveMQSession messaging = (ActiveMQSession) xaSession();
    messaging.setTransactionContext(new TransactionContext(messaging.getConnection()) {
      @Override
      public void commit(Xid xid, boolean isOnePhase) throws XAException {
        assertDoesNotThrow(() -> crash());
        super.commit(xid, isOnePhase);
      }
    });
    return (XASession) messaging;
  }

  @Test
  void messagesAndRowCommitTogether() throws Exception {
    takeOrder(xaSession());
    manager.commit();
    closeDoomed();

    assertEquals(List.of("tea"), rows());
    assertHolds(receipts, "one tea");
    assertHolds(queue);
  }

  @Test
  void messagesAndRowRollBackTogether() throws Exception {
    takeOrder(xaSession());
    manager.rollback();
    closeDoomed();

    assertEquals(List.of(), rows());
    assertHolds(receipts);
    assertHolds(queue, "tea");
  }

  @Test
  void recoveryCommitsAfterTheBrokerIsKilledBetweenPrepareAndCommit() throws Exception {
    takeOrder(crashingBeforeCommit());
    manager.commit();
    assertEquals(List.of("tea"), rows());
    assertHolds(receipts);
    assertHolds(queue);

    XAResource restarted = xaSession().getXAResource();
    assertEquals(1, restarted.recover(XAResource.TMSTARTRSCAN).length);
    XARecoveryModule.getRegisteredXARecoveryModule().addXAResourceRecoveryHelper(new XAResourceRecoveryHelper() {
      @Override
      public boolean initialise(String unused) {
        return true;
      }

      @Override
      public XAResource[] getXAResources() {
        return new XAResource[] {restarted};
      }
    });
    recovery.scan();

    assertEquals(0, restarted.recover(XAResource.TMSTARTRSCAN).length);
    assertHolds(receipts, "one tea");
    assertHolds(queue);
  }
}
