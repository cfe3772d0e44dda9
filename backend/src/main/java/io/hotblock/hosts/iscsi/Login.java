package io.hotblock.hosts.iscsi;

import io.hotblock.hosts.export.ChapAccount;
import io.hotblock.hosts.export.Denial;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.HostHistory;
import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.export.Initiator;
import io.hotblock.hosts.export.Peer;
import io.hotblock.hosts.export.Protocol;
import io.hotblock.hosts.export.Target;
import io.hotblock.hosts.iscsi.LoginFailure.Status;
import io.hotblock.hosts.iscsi.PortalGroups.Endpoints;
import io.hotblock.hosts.iscsi.session.FullFeature;
import io.hotblock.hosts.iscsi.session.LoggedIn;
import io.hotblock.hosts.iscsi.session.Wire;
import io.hotblock.hosts.scsi.Nexus;
import io.netty.util.NetUtil;
import java.net.ProtocolException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The target's side of the login phase (6.3, 11.12 and 11.13), without I/O: each request gets one response. */
final class Login {
    static final int MAX_REQUESTS = 64;

    private static final Logger log = LoggerFactory.getLogger(Login.class);

    private static final int REQUEST = 0x03;
    private static final int RESPONSE = 0x23;

    private static final int SECURITY = 0;
    private static final int OPERATIONAL = 1;
    private static final int FULL_FEATURE = 3;

    private final HostAccess access;
    private final PortalGroups portalGroups;
    private final Endpoints endpoints;
    private final int sessionHandle;
    private final HostHistory history;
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
    private @Nullable LoginIdentity identity;
    private Authentication authentication;
    private Parameters parameters;
    private Target target;
    private int portalGroup;

    private @Nullable HostSession session;

    Login(HostAccess access, PortalGroups portalGroups, Endpoints endpoints, int sessionHandle, HostHistory history) {
        this.access = access;
        this.portalGroups = portalGroups;
        this.endpoints = endpoints;
        this.sessionHandle = sessionHandle;
        this.history = history;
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

    /** Tells the admin why the login failed, as the host learns only a number. It logs what the history takes. */
    void report(String why) {
        String initiator = identity == null ? null : identity.initiatorName();
        String asked = identity == null ? null : identity.targetName();
        if (history.refused(Protocol.ISCSI, endpoints.host(), initiator, asked, why)) {
            String address = NetUtil.toAddressString(endpoints.host().getAddress());
            log.warn("Refused an iSCSI login from {}{}. {}", address, identity == null ? "" : identity.forLog(), why);
        }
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
    HostSession session() {
        return session;
    }

    Discovery discovery() {
        Peer peer = peer(authentication.proven());
        return new Discovery(
                keys -> new TextRequests(portalGroups, endpoints).inDiscovery(keys, access.targetsFor(peer)),
                parameters,
                statSn,
                latest.cmdSn());
    }

    LoggedIn loggedIn() {
        TextRequests answers = new TextRequests(portalGroups, endpoints);
        return new LoggedIn(
                session,
                new Nexus.Ports(identity.initiatorName(), isid(first), target.name(), portalGroup),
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
        if (currentStage(request) != stage || stage > OPERATIONAL || (request.has(Wire.FINAL) && !forward)) {
            throw new ProtocolException("Its login stages are out of order.");
        }
    }

    private Pdu respond(Pdu request) throws LoginFailure, ProtocolException, Denial {
        text.add(request);
        if (!request.has(Wire.CONTINUE) && !text.isAnswering()) {
            text.answer(negotiate(text.takeKeys()));
        }
        byte[] piece = text.nextPiece(Pdu.MAX_DATA_BYTES);
        int flags = stage << 2;
        if (text.isAnswering()) {
            flags |= Wire.CONTINUE;
        } else if (request.has(Wire.FINAL) && authentication.mayLeave()) {
            if (nextStage(request) == FULL_FEATURE && !identity.isDiscovery()) {
                admit();
            }
            stage = nextStage(request);
            flags |= Wire.FINAL | stage;
        }
        return response(flags, piece);
    }

    private String negotiate(Map<String, String> keys) throws LoginFailure, ProtocolException, Denial {
        StringBuilder answers = new StringBuilder(identity == null ? introduce(keys) : "");
        if (!identity.agreesWith(keys)) {
            throw new ProtocolException("It changed its name, its target or its session type during the login.");
        }
        keys.keySet().removeAll(LoginIdentity.KEYS);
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
        identity = LoginIdentity.of(keys);
        parameters = new Parameters(identity.isDiscovery());
        if (identity.isDiscovery()) {
            authentication = Authentication.forDiscovery(access.targetsFor(peer(null)));
            return "";
        }
        target = access.target(identity.targetName(), peer(null));
        portalGroup = portalGroups.tagOf(target, endpoints.bind());
        authentication = Authentication.forTarget(target);
        return Text.pair("TargetPortalGroupTag", portalGroup) + Text.pair("TargetAlias", target.virtualDisk());
    }

    /** {@link HostAccess} checks CHAP again under its lock. The check here only gives the right status and words. */
    private void admit() throws LoginFailure, Denial {
        Peer peer = peer(authentication.proven());
        ChapAccount needed = access.target(identity.targetName(), peer).chap();
        if (needed != null && !needed.equals(authentication.proven())) {
            throw new LoginFailure(Status.AUTHENTICATION_FAILED, "The export's CHAP changed during the login.");
        }
        if (portalGroup != portalGroups.tagOf(target, endpoints.bind())) {
            throw new LoginFailure(Status.UNAVAILABLE, "The virtual disk was still loading when the login began.");
        }
        session = access.admitToTarget(identity.targetName(), peer);
    }

    private Pdu response(int flags, byte[] data) {
        int window = session == null ? 1 : FullFeature.WINDOW;
        Pdu response = latest.reply(RESPONSE, flags, data, statSn++, latest.cmdSn(), window);
        response.header().putLong(8, (isid(first) << Short.SIZE) | (hasSucceeded() ? sessionHandle : 0));
        return response;
    }

    private Peer peer(@Nullable ChapAccount proven) {
        Initiator initiator = new Initiator(identity.initiatorName(), isid(first), portalGroup, proven);
        return Peer.iscsi(endpoints.host(), endpoints.portal(), initiator);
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
