// Package http is the driver that makes HTTP/1.1 requests from templates, on
// fasthttp. It reads and writes no events.
package http

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
)

var schemes = []string{"http", "https"}

// Driver is the http activity type.
var Driver = load.Driver{
	Name:    "http",
	Summary: "makes HTTP requests, with one connection for each motor",
	Params: []param.Spec{
		{Name: "method", Default: "GET", Help: "the request's method"},
		{Name: "headers", Help: `a JSON map, or lines of "Name: value"`},
		{Name: "body", Help: "the request's body"},
		{Name: "okstatus", Default: "[23]..", Kind: param.Of(regexp.Compile), Help: "a regular expression for the statuses that are good replies"},
		{Name: "timeout", Default: "5s", Kind: param.Limit, Help: "the time limit of one request"},
		{Name: "insecure", Default: "false", Kind: param.Bool, Help: "take any TLS certificate"},
	},
	Fields:   []string{"url", "method", "headers", "body"},
	Schemes:  schemes,
	Consumes: load.Replies,
	New:      newClient,
}

// firstConnection is how long a soak's client waits for its server to listen.
const firstConnection = 15 * time.Second

type client struct {
	setup   *load.Setup
	ops     load.Ops[op]
	good    [1000]bool // by status
	timeout time.Duration
	tls     *tls.Config
	// generation counts the recoveries, so that a fault which breaks every motor's connection counts once.
	generation atomic.Int64

	mu    sync.Mutex
	lines []*line
}

func newClient(s *load.Setup) (load.Client, error) {
	ops, err := load.Compile(s, func(o load.Op) (*op, error) { return compile(o, s.Params.String("url")) })
	if err != nil {
		return nil, err
	}
	c := &client{setup: s, ops: ops, timeout: s.Params.Duration("timeout"), tls: &tls.Config{InsecureSkipVerify: s.Params.Bool("insecure")}}
	good := param.Get(s.Params, "okstatus", regexp.Compile)
	good.Longest()
	for status := range c.good {
		text := strconv.Itoa(status)
		c.good[status] = good.FindString(text) == text
	}
	return c, nil
}

// Open holds a soak's first sample back until the server listens. Elsewhere a dead server is an error like any other.
func (c *client) Open(ctx context.Context) error {
	if !c.setup.Soaked {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, firstConnection)
	defer cancel()
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.ops[0].server.address)
		if err == nil {
			return conn.Close()
		}
		if !load.Pause(ctx, 50*time.Millisecond) {
			return fmt.Errorf("no connection to the server: %w", err)
		}
	}
}

func (c *client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.lines {
		l.CloseIdleConnections()
	}
}

func (c *client) Action(int) load.Action { return &caller{client: c, own: map[server]*line{}} }

// caller is one slot's action. It has its own connections and buffers, so a cycle takes no shared lock and allocates nothing.
type caller struct {
	*client
	own      map[server]*line
	request  fasthttp.Request
	response fasthttp.Response
	filled   *op
	scratch  []byte
}

func (c *caller) line(ctx context.Context, to server) *line {
	l := c.own[to]
	if l == nil {
		l = newLine(ctx, to, c.tls, c.timeout)
		l.generation = c.generation.Load()
		c.own[to] = l
		c.mu.Lock()
		c.lines = append(c.lines, l)
		c.mu.Unlock()
	}
	return l
}

func (c *caller) Do(ctx context.Context, cycle int64) error {
	op := c.ops.At(cycle)
	if op != c.filled || !op.constant {
		c.scratch, c.filled = op.fill(&c.request, cycle, c.scratch), op
	}
	l := c.line(ctx, op.server)
	l.dropIfClosed()
	err := l.DoTimeout(&c.request, &c.response, c.timeout)
	if err == nil {
		err = c.response.BodyWriteTo(io.Discard)
	}
	if err != nil {
		l.broken = true
		return load.Unanswered(fmt.Errorf("%s: %w", op.server.address, err))
	}
	if l.broken && c.generation.CompareAndSwap(l.generation, l.generation+1) {
		c.setup.Meter.Recovered()
	}
	l.broken, l.generation, l.used = false, c.generation.Load(), load.Clock()

	if status := c.response.StatusCode(); status >= len(c.good) || !c.good[status] {
		return fmt.Errorf("%s answered %d %s", op.server.address, status, fasthttp.StatusMessage(status))
	}
	return nil
}
