package io.hotblock.export.iscsi;

import io.hotblock.export.ChapAccount;
import io.hotblock.export.Denial;
import io.hotblock.export.Gate;
import io.hotblock.export.Initiator;
import io.hotblock.export.Peer;
import io.hotblock.export.Session;
import io.hotblock.export.Target;
import io.hotblock.export.iscsi.LoginFailure.Status;
import io.hotblock.export.iscsi.session.FullFeature;
import io.hotblock.export.iscsi.session.LoggedIn;
import java.net.ProtocolException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The target's side of the login phase (6.3, 11.12 and 11.13), without I/O: each request gets one response. */
final class Login {
    static final int MAX_REQUESTS = 64;

    private static final int REQUEST = 0x03;
    private static final int RESPONSE = 0x23;

    private static final int SECURITY = 0;
    private static final int OPERATIONAL = 1;
    private static final int FULL_FEATURE = 3;

    private final Gate gate;
    private final PortalGroups portalGroups;
    private final Arrival arrival;
    private final int sessionHandle;
    private final RefusalLog refusals;
    private final TextExchange text = new TextExchange();
    private final Set<String> offered = new HashSet<>();

    private Pdu first;
    private Pdu latest;
    private int requests;
    private int statSn;
    private int stage;
    private boolean declared;
    private boolean failed;

    // These come with the first whole text.
    private @Nullable Identity identity;
    private Authentication authentication;
    private Parameters parameters;
    private Target target;
    private int portalGroup;

    private @Nullable Session session;

    Login(Gate gate, PortalGroups portalGroups, Arrival arrival, int sessionHandle, RefusalLog refusals) {
        this.gate = gate;
        this.portalGroups = portalGroups;
        this.arrival = arrival;
        this.sessionHandle = sessionHandle;
        this.refusals = refusals;
    }

    /** Throws if the connection is to end without a response. */
    Pdu receive(Pdu request) throws ProtocolException {
        if (first == null) {
            if (request.opcode() != REQUEST) {
                throw new ProtocolException("It did not begin with a login.");
            }
            first = request;
            stage = currentStage(request);
        }
        latest = request;
        try {
            checkHeader(request);
            return respond(request);
        } catch (ProtocolException e) {
            return refuse(new LoginFailure(Status.INITIATOR_ERROR, e.getMessage()));
        } catch (Denial denial) {
            return refuse(LoginFailure.of(denial));
        } catch (LoginFailure failure) {
            return refuse(failure);
        }
    }

    /** The response that ends the login, in place of any other to the latest request. */
    private Pdu refuse(LoginFailure failure) {
        failed = true;
        report(failure.getMessage());
        Pdu response = response(0, new byte[0]);
        response.header().putShort(36, failure.status().code);
        return response;
    }

    void report(String why) {
        refusals.add(arrival.host(), identity, why);
    }

    boolean hasBegun() {
        return first != null;
    }

    boolean hasFailed() {
        return failed;
    }

    boolean hasSucceeded() {
        return !failed && stage == FULL_FEATURE;
    }

    /** Null for discovery, and until the host is let in. Whoever has the connection must end it. */
    @Nullable
    Session session() {
        return session;
    }

    Discovery discovery() {
        Peer peer = peer(authentication.proven());
        return new Discovery(
                keys -> new TextRequests(portalGroups, arrival).inDiscovery(keys, gate.targetsFor(peer)),
                parameters,
                statSn,
                latest.cmdSn());
    }

    LoggedIn loggedIn() {
        TextRequests answers = new TextRequests(portalGroups, arrival);
        return new LoggedIn(
                session,
                target.name(),
                identity.initiatorName(),
                isid(first),
                portalGroup,
                connectionId(first),
                statSn,
                latest.cmdSn(),
                parameters.headerDigest(),
                parameters.dataDigest(),
                parameters.immediateData(),
                parameters.firstBurstBytes(),
                parameters.maxBurstBytes(),
                parameters.hostSegmentBytes(),
                request -> answers.inSession(request, target));
    }

    private void checkHeader(Pdu request) throws LoginFailure, ProtocolException {
        if (request.opcode() != REQUEST) {
            throw new LoginFailure(Status.INVALID_DURING_LOGIN, "It sent another request before its login had ended.");
        }
        if (request.header().get(3) != 0) {
            throw new LoginFailure(Status.UNSUPPORTED_VERSION, "It needs a later version of iSCSI.");
        }
        if (request.header().getShort(14) != 0) {
            throw new LoginFailure(
                    Status.NO_SUCH_SESSION, "It tried to join a session, which has one connection only.");
        }
        if (++requests > MAX_REQUESTS) {
            throw new ProtocolException("Its login takes more than " + MAX_REQUESTS + " requests.");
        }
        if (isid(request) != isid(first) || connectionId(request) != connectionId(first)) {
            throw new ProtocolException("It changed its ISID or CID during the login.");
        }
        int next = nextStage(request);
        boolean forward = next > stage && (next == OPERATIONAL || next == FULL_FEATURE);
        if (currentStage(request) != stage || stage > OPERATIONAL || (request.has(Pdu.FINAL) && !forward)) {
            throw new ProtocolException("Its login stages are out of order.");
        }
    }

    private Pdu respond(Pdu request) throws LoginFailure, ProtocolException, Denial {
        text.add(request);
        if (!request.has(Pdu.CONTINUE) && !text.isAnswering()) {
            text.answer(negotiate(text.takeKeys()));
        }
        byte[] piece = text.nextPiece(Pdu.MAX_DATA_BYTES);
        int flags = stage << 2;
        if (text.isAnswering()) {
            flags |= Pdu.CONTINUE;
        } else if (request.has(Pdu.FINAL) && authentication.mayLeave()) {
            if (nextStage(request) == FULL_FEATURE && !identity.isDiscovery()) {
                admit();
            }
            stage = nextStage(request);
            flags |= Pdu.FINAL | stage;
        }
        return response(flags, piece);
    }

    private String negotiate(Map<String, String> keys) throws LoginFailure, ProtocolException, Denial {
        StringBuilder answers = new StringBuilder(identity == null ? introduce(keys) : "");
        if (!identity.agreesWith(keys)) {
            throw new ProtocolException("It changed its name, its target or its session type during the login.");
        }
        keys.keySet().removeAll(Identity.KEYS);
        if (stage == SECURITY) {
            answers.append(authentication.answer(keys));
        } else if (authentication.mayLeave() && !declared) {
            // That call refuses a host that begins in this stage to get around CHAP.
            declared = true;
            answers.append(parameters.declaration());
        }
        keys.values().removeIf(Text::isAnswer);
        for (String key : keys.keySet()) {
            if (!offered.add(key)) {
                throw new ProtocolException("It sent " + key + " twice.");
            }
        }
        if (offered.size() > Text.MAX_KEYS) {
            throw new ProtocolException("It sent more than " + Text.MAX_KEYS + " keys.");
        }
        return answers.append(parameters.answer(keys)).toString();
    }

    private String introduce(Map<String, String> keys) throws LoginFailure, Denial {
        identity = Identity.of(keys);
        parameters = new Parameters(identity.isDiscovery());
        if (identity.isDiscovery()) {
            authentication = Authentication.forDiscovery(gate.targetsFor(peer(null)));
            return "";
        }
        target = gate.target(identity.targetName(), peer(null));
        portalGroup = portalGroups.tagOf(target, arrival.bind());
        authentication = Authentication.forTarget(target);
        return Text.pair("TargetPortalGroupTag", portalGroup) + Text.pair("TargetAlias", target.virtualDisk());
    }

    /** The gate checks CHAP again under its lock. The check here only gives the right status and words. */
    private void admit() throws LoginFailure, Denial {
        Peer peer = peer(authentication.proven());
        ChapAccount needed = gate.target(identity.targetName(), peer).chap();
        if (needed != null && !needed.equals(authentication.proven())) {
            throw new LoginFailure(Status.AUTHENTICATION_FAILED, "The export's CHAP changed during the login.");
        }
        if (portalGroup != portalGroups.tagOf(target, arrival.bind())) {
            throw new LoginFailure(Status.UNAVAILABLE, "The virtual disk was still loading when the login began.");
        }
        session = gate.admitToTarget(identity.targetName(), peer);
    }

    private Pdu response(int flags, byte[] data) {
        int window = session == null ? 1 : FullFeature.WINDOW;
        Pdu response = latest.reply(RESPONSE, flags, data, statSn++, latest.cmdSn(), window);
        response.header().putLong(8, (isid(first) << Short.SIZE) | (hasSucceeded() ? sessionHandle : 0));
        return response;
    }

    private Peer peer(@Nullable ChapAccount proven) {
        Initiator initiator = new Initiator(identity.initiatorName(), isid(first), portalGroup, proven);
        return Peer.iscsi(arrival.host(), arrival.portal(), initiator);
    }

    private static long isid(Pdu request) {
        return request.header().getLong(8) >>> Short.SIZE;
    }

    private static int connectionId(Pdu request) {
        return Short.toUnsignedInt(request.header().getShort(20));
    }

    private static int currentStage(Pdu request) {
        return (request.flags() >> 2) & 3;
    }

    private static int nextStage(Pdu request) {
        return request.flags() & 3;
    }
}
