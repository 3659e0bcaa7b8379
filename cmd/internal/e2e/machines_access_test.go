package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/soakctl/soakctl/bus/event"
)

// briefWorkspace has the shortest soak in which every stage uses the bus.
func briefWorkspace(t *testing.T) *workspace {
	t.Helper()
	w := newWorkspace(t)
	w.write("soak.yaml", "{faults: none, cycles: 1, cycleSeconds: 0, warmupSeconds: 0, cooldownSeconds: 0, readings: 1, "+
		"launch: {idle: {command: [sleep, 600], samples: false}}}")
	return w
}

// writeCertificate makes NAME.pem and NAME.key: for loopback, for either end, and its own authority.
func (w *workspace) writeCertificate(name string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.must(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	w.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	w.must(err)
	w.write(name+".pem", "%s", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	w.write(name+".key", "%s", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

// newKey gives a key pair, its public key and its seed.
func (w *workspace) newKey(kind nkeys.PrefixByte) (nkeys.KeyPair, string, []byte) {
	pair, err := nkeys.CreatePair(kind)
	w.must(err)
	public, err := pair.PublicKey()
	w.must(err)
	seed, err := pair.Seed()
	w.must(err)
	return pair, public, seed
}

func TestAnOutsideBusOverTLS(t *testing.T) {
	t.Parallel()
	w := briefWorkspace(t)
	w.writeCertificate("server")
	w.writeCertificate("client")
	node, address := loneNATS(t, fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true}\nauthorization {user: soak, password: %q}",
		w.path("server.pem"), w.path("server.key"), w.path("client.pem"), busPassword))
	run := []string{"run", "--bus", "tls://" + address, "--bus-cert", "client.pem", "--bus-key", "client.key"}
	w.run(2, run...).says("cannot connect to the bus", "certificate")
	run = append(run, "--bus-ca", "server.pem")
	w.env = append(w.env, "NATS_USER=soak", "NATS_PASSWORD=not-"+busPassword)
	w.keepsSecret(busPassword, w.run(2, run...).says("Authorization Violation"))
	w.env = append(w.env, "NATS_PASSWORD="+busPassword)
	w.keepsSecret(busPassword, w.run(0, run...))
	node.awaitNoStreams(t)
}

func TestAnOutsideBusWithEachKindOfCredentials(t *testing.T) {
	t.Parallel()
	t.Run("token", func(t *testing.T) {
		w := briefWorkspace(t)
		_, address := loneNATS(t, fmt.Sprintf("authorization {token: %q}", busPassword))
		w.keepsSecret(busPassword, w.run(0, "run", "--bus", "nats://"+busPassword+"@"+address))
		w.env = append(w.env, "NATS_TOKEN="+busPassword)
		w.run(0, "run", "--bus", address)
	})
	t.Run("NKey, with the permissions that the manual names", func(t *testing.T) {
		w := briefWorkspace(t)
		_, public, seed := w.newKey(nkeys.PrefixByteUser)
		w.write("user.nk", "%s", seed)
		_, address := loneNATS(t, fmt.Sprintf(`authorization {users: [
			{nkey: %s, permissions: {publish: ["soak.>", "soak-agent.>", "$JS.API.>", "_INBOX.>"], subscribe: ["soak-agent.>", "_INBOX.>"]}},
			{user: guest, password: guest, permissions: {publish: ["$JS.API.>"]}}]}`, public))
		w.run(0, "run", "--bus", address, "--bus-nkey", "user.nk")
		w.run(2, "run", "--bus", "nats://guest:guest@"+address).says("Permissions Violation", `"soak.`)
	})
	t.Run("credentials file", func(t *testing.T) {
		w := briefWorkspace(t)
		sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
			token, err := claims.Encode(by)
			w.must(err)
			return token
		}
		operator, operatorID, _ := w.newKey(nkeys.PrefixByteOperator)
		_, systemID, _ := w.newKey(nkeys.PrefixByteAccount)
		account, accountID, _ := w.newKey(nkeys.PrefixByteAccount)
		_, userID, seed := w.newKey(nkeys.PrefixByteUser)
		limits := jwt.NewAccountClaims(accountID)
		limits.Limits.DiskStorage, limits.Limits.MemoryStorage = 1<<30, 1<<20
		creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
		w.must(err)
		w.write("user.creds", "%s", creds)
		_, address := loneNATS(t, fmt.Sprintf("operator: %[1]s\nsystem_account: %[2]s\nresolver: MEMORY\nresolver_preload {%[2]s: %[3]s, %[4]s: %[5]s}",
			sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(limits, operator)))
		w.run(0, "run", "--bus", address, "--bus-creds", "user.creds")
	})
}

func TestAnOutsideBusThatCannotServeIsNamed(t *testing.T) {
	t.Parallel()
	w := briefWorkspace(t)
	node, address := loneNATS(t, "accounts {plain {users: [{user: me, password: "+busPassword+"}]}, full {jetstream: enabled}}")
	url := "nats://me:" + busPassword + "@" + address
	w.run(2, "run", "--bus", url).says("cannot create the run's stream", "not enabled")
	w.must(syscall.Kill(node.PID, syscall.SIGKILL))
	node.Await(t, node.Exited)
	w.keepsSecret(busPassword, w.run(2, "run", "--bus", url).says("cannot connect to the bus"))
}

func TestTheBusCredentialsStayOutOfALoadsQuotedOutput(t *testing.T) {
	t.Parallel()
	_, address := loneNATS(t, fmt.Sprintf("authorization {token: %q}", busPassword))
	w := echoWorkspace(t, "launch: {one: {command: [sh, -c, 'echoclient -crash 1; echo token $NATS_TOKEN']}}")
	w.env = append(w.env, "NATS_TOKEN="+busPassword)
	w.keepsSecret(busPassword, w.run(1, "run", "--bus", address))
	w.contains(fmt.Sprint(logged[*event.Exited](w)[0].Tail), "token")
}
