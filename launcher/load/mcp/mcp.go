// Package mcp is the driver that calls a tool of a Model Context Protocol
// server, over stdio or streamable HTTP, on the official Go SDK. It reads and
// writes no events.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mattn/go-shellwords"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
	"github.com/soakctl/soakctl/launcher/load/workload"
)

// Driver is the mcp activity type.
var Driver = load.Driver{
	Name:    "mcp",
	Summary: "calls a tool of an MCP server, over stdio or streamable HTTP",
	Params: []param.Spec{
		{Name: "command", Kind: param.Of(parseCommand), Help: "the server to start: over stdio, or over HTTP where url is given too"},
		{Name: "tool", Default: "echo", Help: "the tool to call"},
		{Name: "arguments", Also: []string{"args"}, Help: `the tool's arguments, as a JSON map; for echo, by default a "text"`},
		{Name: "headers", Help: `HTTP headers, as a JSON map or lines of "Name: value"`},
		{Name: "timeout", Default: "5s", Kind: param.Limit, Help: "the time limit of one call"},
		{Name: "startup", Default: "30s", Kind: param.Limit, Help: "how long a new server gets to answer its handshake"},
		{Name: "churn", Default: "0", Kind: param.Duration, Help: "renew the session this often"},
		{Name: "restart", Default: "false", Kind: param.Bool, Help: "replace the server at each renewal"},
		{Name: "protocol", Default: "2025-11-25", Kind: param.OneOf(sdk.SupportedProtocolVersions()...), Help: "the protocol version to ask for"},
	},
	Fields:   []string{"tool", "arguments"},
	Schemes:  []string{"http", "https"},
	Consumes: load.Replies,
	New:      newClient,
}

// parseCommand reads a JSON list, or splits a string as a shell would. No shell runs.
func parseCommand(text string) ([]string, error) {
	var words []string
	var list []json.RawMessage
	if json.Unmarshal([]byte(text), &list) == nil {
		for _, item := range list {
			word := string(item)
			_ = json.Unmarshal(item, &word) // a number or a boolean stays as it was written
			words = append(words, word)
		}
	} else {
		parser := shellwords.NewParser()
		var err error
		if words, err = parser.Parse(text); err != nil || parser.Position >= 0 {
			return nil, errors.New("it has an open quote or a shell's operator, and no shell runs: quote it, or use sh -c '...'")
		}
	}
	if len(words) == 0 {
		return nil, errors.New("it is empty")
	}
	return words, nil
}

type op struct{ tool, arguments workload.Template }

func compile(o load.Op) (*op, error) {
	if o.Fields["arguments"] == "" && o.Fields["tool"] == "echo" {
		o.Fields["arguments"] = `{"text":"soak {cycle}"}`
	}
	o.Fields["arguments"] = cmp.Or(strings.TrimSpace(o.Fields["arguments"]), "{}")
	tool, toolErr := o.Template("tool")
	arguments, argumentsErr := o.Template("arguments")
	if err := cmp.Or(toolErr, argumentsErr); err != nil {
		return nil, err
	}
	arguments = arguments.Escaped(workload.InJSON)
	if _, err := param.ParseJSON(arguments.Render(0)); err != nil {
		return nil, fmt.Errorf("arguments: %w", err)
	}
	return &op{tool, arguments}, nil
}

type client struct {
	*sessions
	ops     load.Ops[op]
	streams streams
}

func newClient(s *load.Setup) (load.Client, error) {
	p := s.Params
	switch {
	case !p.Has("command") && !p.Has("url"):
		return nil, errors.New("the server is not named: add command= for stdio, or url= for HTTP")
	case p.Bool("restart") && (!p.Has("command") || p.Duration("churn") == 0):
		return nil, errors.New("restart replaces our own server at each churn: add command= and churn=")
	case p.Has("headers") && !p.Has("url"):
		return nil, errors.New("headers are for HTTP: add url=")
	}
	ops, err := load.Compile(s, compile)
	if err != nil {
		return nil, err
	}
	sessions, err := newSessions(s)
	return &client{sessions: sessions, ops: ops}, err
}

// Action gives every slot the same action: they share one session.
func (c *client) Action(int) load.Action { return c }

func (c *client) Do(ctx context.Context, cycle int64) error {
	op := c.ops.At(cycle)
	call := &sdk.CallToolParams{Name: op.tool.Render(cycle), Arguments: json.RawMessage(op.arguments.Append(nil, cycle))}
	var result *sdk.CallToolResult
	err := c.with(ctx, func(session *sdk.ClientSession) (err error) {
		ctx, cancel := context.WithTimeout(ctx, c.timeout)
		defer cancel()
		if c.url != "" {
			var awaitEnd func()
			ctx, awaitEnd = c.streams.watch(ctx)
			defer func() {
				if err == nil || isReply(err) {
					awaitEnd()
				}
			}()
		}
		if result, err = session.CallTool(ctx, call); errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("%s gave no answer within %s: %w", call.Name, c.timeout, context.DeadlineExceeded)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case result.IsError:
		return fmt.Errorf("%s answered with an error: %s", call.Name, firstText(result))
	}
	return nil
}

// The SDK reports its own failures as JSON-RPC errors too, with these codes.
const (
	codeClientClosing = -32003
	codeServerClosing = -32004
	codeRejected      = -32005
)

// isReply reports whether err is the server's answer.
func isReply(err error) bool {
	reply, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && reply.Code != codeClientClosing && reply.Code != codeServerClosing && reply.Code != codeRejected
}

func firstText(result *sdk.CallToolResult) string {
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			return text.Text
		}
	}
	return "(no text)"
}
