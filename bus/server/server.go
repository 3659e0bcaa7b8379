// Package server embeds NATS. It is the only importer of nats-server, so that
// the stages stay small. It reads and writes no events.
package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/soakctl/soakctl/bus"
)

// maxEvent leaves room for a reading of the most clients that a plan may have.
const maxEvent = 32 << 20

// Server is a NATS server on a free loopback port.
type Server struct {
	nats  *natsserver.Server
	store string
	log   *errorLog
	// Member may do anything. Reader can only read the run's events.
	Member, Reader bus.Access
}

// Start serves one run's bus, with its stream kept in the folder store. The
// folder is emptied first, and removed by Close.
func Start(run, store string) (*Server, error) {
	if err := os.RemoveAll(store); err != nil {
		return nil, err
	}
	member := bus.Access{User: "stage", Password: rand.Text(), Embedded: true, Inbox: "_STAGE"}
	reader := bus.Access{User: "reader", Password: rand.Text(), Embedded: true}
	s, err := start(&natsserver.Options{
		JetStream:  true,
		StoreDir:   store,
		MaxPayload: maxEvent,
		// A subscriber that does not read must not hold up those who publish.
		NoFastProducerStall: true,
		// No quota of the server's own: the disk says when it is full.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 64 << 20,
		Users: []*natsserver.User{
			{Username: member.User, Password: member.Password},
			{Username: reader.User, Password: reader.Password, Permissions: readOnly(run)},
		},
	})
	if err != nil {
		_ = os.RemoveAll(store)
		return nil, err
	}
	member.URL, reader.URL = s.URL(), s.URL()
	s.store, s.Member, s.Reader = store, member, reader
	return s, nil
}

// StartTarget serves plain NATS, for the demo's clients to connect to.
func StartTarget() (*Server, error) { return start(&natsserver.Options{}) }

func start(options *natsserver.Options) (*Server, error) {
	options.Host, options.Port = "127.0.0.1", natsserver.RANDOM_PORT
	options.NoSigs = true
	options.AuthTimeout = 10
	nats, err := natsserver.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("cannot start the bus: %w", err)
	}
	s := &Server{nats: nats, log: &errorLog{}}
	s.log.trouble, s.log.report = context.WithCancelCause(context.Background())
	nats.SetLogger(s.log, false, false)
	nats.Start()
	if s.Trouble() != nil || !nats.ReadyForConnections(30*time.Second) {
		nats.Shutdown()
		return nil, errors.Join(errors.New("cannot start the bus"), s.Trouble())
	}
	return s, nil
}

// readOnly allows subscribing to the run's events, and reading its stream through a consumer.
func readOnly(run string) *natsserver.Permissions {
	stream := bus.StreamName(run)
	return &natsserver.Permissions{
		Subscribe: &natsserver.SubjectPermission{Allow: []string{"soak.>", "_INBOX.>"}},
		Publish: &natsserver.SubjectPermission{Allow: []string{
			"$JS.API.INFO",
			"$JS.API.STREAM.NAMES",
			"$JS.API.STREAM.INFO." + stream,
			"$JS.API.CONSUMER.CREATE." + stream,
			"$JS.API.CONSUMER.CREATE." + stream + ".>",
			"$JS.API.CONSUMER.INFO." + stream + ".*",
			"$JS.API.CONSUMER.MSG.NEXT." + stream + ".*",
			// The stages' consumers have random names, which a reader cannot list.
			"$JS.API.CONSUMER.DELETE." + stream + ".*",
			"$JS.FC.>",
			"$JS.ACK.>",
		}},
	}
}

// URL is where the server listens.
func (s *Server) URL() string { return s.nats.ClientURL() }

// Trouble is the first failure of the server's store, such as a full disk, or nil.
func (s *Server) Trouble() error { return context.Cause(s.log.trouble) }

// OnTrouble has a function called once there is trouble.
func (s *Server) OnTrouble(f func()) { context.AfterFunc(s.log.trouble, f) }

// Close stops the server and removes its store.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	if s.store != "" {
		_ = os.RemoveAll(s.store)
	}
}

// errorLog takes the server's first fatal error or failure of its disk, and drops all else that it logs.
type errorLog struct {
	trouble context.Context
	report  context.CancelCauseFunc
}

// diskFailures do not pass, as a file that is missing for a moment does.
var diskFailures = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EIO}

func (l *errorLog) Fatalf(format string, args ...any) { l.report(fmt.Errorf(format, args...)) }

func (l *errorLog) Errorf(_ string, args ...any) {
	for _, arg := range args {
		err, _ := arg.(error)
		if errno, ok := errors.AsType[syscall.Errno](err); ok && slices.Contains(diskFailures, errno) {
			l.report(errno)
		}
	}
}

func (l *errorLog) Warnf(format string, args ...any) { l.Errorf(format, args...) }

func (*errorLog) Noticef(string, ...any) {}
func (*errorLog) Debugf(string, ...any)  {}
func (*errorLog) Tracef(string, ...any)  {}
