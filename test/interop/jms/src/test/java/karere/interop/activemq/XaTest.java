package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.Socket;
import java.util.List;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class XaTest extends XaCase {
  @ParameterizedTest
  @CsvSource({"false, true", "true, true", "false, false", "true, false"})
  void receiveAndSendAreDecidedTogether(boolean prepare, boolean commit) throws Exception {
    send(queue, "a");
    Party party = party();
    party.relay(xid, queue, output);
    if (prepare) {
      assertEquals(XAResource.XA_OK, party.resource().prepare(xid));
    }
    assertEquals(prepare, party.isInDoubt(xid));
    assertHolds(output);
    if (commit) {
      party.resource().commit(xid, !prepare);
    } else {
      party.resource().rollback(xid);
    }

    party.connection().close();
    assertOutcome(commit);
  }

  @Test
  void emptyBranchVotesReadOnly() throws Exception {
    Party party = party();
    party.resource().start(xid, XAResource.TMNOFLAGS);
    party.resource().end(xid, XAResource.TMSUCCESS);

    assertEquals(XAResource.XA_RDONLY, party.resource().prepare(xid));
    assertFalse(party.isInDoubt(xid));
  }

  @Test
  void suspendedBranchResumesAfterAnother() throws Exception {
    Party party = party();
    XAResource resource = party.resource();
    resource.start(xid, XAResource.TMNOFLAGS);
    send(party.session(), queue, "before");
    resource.end(xid, XAResource.TMSUSPEND);
    resource.start(branch(1), XAResource.TMNOFLAGS);
    send(party.session(), queue, "between");
    resource.end(branch(1), XAResource.TMSUCCESS);
    resource.rollback(branch(1));
    resource.start(xid, XAResource.TMRESUME);
    send(party.session(), queue, "after");
    resource.end(xid, XAResource.TMSUCCESS);
    resource.commit(xid, true);

    assertHolds(queue, "before", "after");
  }

  @Test
  void secondConnectionJoinsABranch() throws Exception {
    Party first = party();
    Party second = party();
    assertTrue(first.resource().isSameRM(second.resource()));
    first.resource().start(xid, XAResource.TMNOFLAGS);
    send(first.session(), queue, "a");
    first.resource().end(xid, XAResource.TMSUCCESS);
    second.resource().start(xid, XAResource.TMJOIN);
    send(second.session(), queue, "b");
    second.resource().end(xid, XAResource.TMSUCCESS);
    assertHolds(queue);

    first.resource().prepare(xid);
    first.resource().commit(xid, false);
    assertHolds(queue, "a", "b");
  }

  @Test
  void unknownBranchIsRefusedAsSuch() throws Exception {
    XAResource resource = party().resource();
    for (Executable call : List.<Executable>of(
        () -> resource.prepare(xid), () -> resource.commit(xid, false), () -> resource.rollback(xid))) {
      assertEquals(XAException.XAER_NOTA, assertThrows(XAException.class, call).errorCode);
    }
  }

  @Test
  void forgetCannotDiscardAPreparedBranch() throws Exception {
    XAResource resource = prepareRelay().resource();
    assertEquals(XAException.XAER_NOTA, assertThrows(XAException.class, () -> resource.forget(xid)).errorCode);

    assertCompletes(true);
    assertOutcome(true);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void preparedBranchOutlivesItsSocket(boolean commit) throws Exception {
    prepareRelay().connection().getTransport().narrow(Socket.class).close();

    assertCompletes(commit);
    assertOutcome(commit);
  }

  @Test
  void unpreparedBranchGoesWithItsSocket() throws Exception {
    send(queue, "a");
    Party party = party();
    party.relay(xid, queue, output);
    party.connection().getTransport().narrow(Socket.class).close();

    assertReceives(session.createConsumer(queue), "a");
    assertHolds(output);
    assertFalse(party().isInDoubt(xid));
  }
}
