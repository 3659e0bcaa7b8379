package nats_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	natsgo "github.com/nats-io/nats.go"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/loadtest"
	"github.com/soakctl/soakctl/launcher/load/nats"
)

func startServer(t *testing.T, options server.Options) *server.Server {
	t.Helper()
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	s, err := server.NewServer(&options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s
}

func TestEveryMessageComesBack(t *testing.T) {
	s := startServer(t, server.Options{})
	watcher, err := natsgo.Connect(s.ClientURL())
	if err != nil {
		t.Fatal(err)
	}
	defer watcher.Close()
	seen, _ := watcher.SubscribeSync("orders")
	if err := watcher.Flush(); err != nil {
		t.Fatal(err)
	}
	got := loadtest.Run(t, nats.Driver, "url="+s.ClientURL(), "cycles=7..2007", "threads=4", "subject=orders", "op=order {cycle}", "size=20")
	if got.Published != 2000 || *got.Consumed != 2000 || got.Failed+*got.Lost+*got.Duplicated != 0 || got.EndToEnd == nil {
		t.Errorf("got %+v", got)
	}
	if msg, err := seen.NextMsg(time.Minute); err != nil || len(msg.Data) != 20 || !strings.HasPrefix(string(msg.Data), "order ") {
		t.Errorf("another subscriber got %v, %v", msg, err)
	}
}

func TestRecoversFromEveryFault(t *testing.T) {
	relay := loadtest.NewRelay(t, startServer(t, server.Options{}).Addr().String())
	a := loadtest.Start(t, nats.Driver, "url=nats://"+relay.Addr, "rate=500", "threads=2", "timeout=1s")
	loadtest.Endure(t, a, relay, 3)
	loadtest.Recover(t, a, relay.Blackhole)
	if got := loadtest.Stop(t, a); got.State != load.Stopped || *got.Duplicated != 0 {
		t.Errorf("got %+v", got)
	}
	testbed.Eventually(t, "every connection closed", func() bool { return relay.Open.Load() == 0 })
}

func TestFailsOnceTheOutageIsTooLong(t *testing.T) {
	s := startServer(t, server.Options{})
	a := loadtest.Start(t, nats.Driver, "url="+s.ClientURL(), "rate=100", "outage=100ms")
	s.Shutdown()
	if got := loadtest.Await(t, a); got.State != load.Failed || !strings.Contains(got.Error, "no connection") {
		t.Errorf("got %+v", got)
	}
}

func TestRefusalsAreErrors(t *testing.T) {
	denied := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"closed"}}}
	s := startServer(t, server.Options{MaxPayload: 1000, Users: []*server.User{{Username: "u", Password: "p", Permissions: denied}}})
	for word, want := range map[string]string{"size=2000": "maximum payload", "subject=closed": "permissions"} {
		got := loadtest.Run(t, nats.Driver, "url=nats://u:p@"+s.Addr().String(), "cycles=5", word)
		if got.State != load.Failed || !strings.Contains(got.Error, want) {
			t.Errorf("%s: got %+v", word, got)
		}
	}
}
