package http

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/workload"
)

// op is one request, as templates.
type op struct {
	server            server
	method, url, body workload.Template
	headers           []workload.Header
	contentType       string
	// constant says that the request is the same in every cycle.
	constant bool
}

// server is where a connection goes.
type server struct {
	address string
	secure  bool
}

// requestLine matches an op written as "POST /orders".
var requestLine = regexp.MustCompile(`^([A-Za-z]+|\{\w+\}) +(\S.*)$`)

// compile builds an op. Its url may be a path below base, the activity's url.
func compile(o load.Op, base string) (*op, error) {
	if m := requestLine.FindStringSubmatch(o.Fields["url"]); m != nil {
		o.Fields["method"], o.Fields["url"] = m[1], m[2]
	}
	if path := o.Fields["url"]; path == "" || strings.HasPrefix(path, "/") {
		if base == "" {
			return nil, errors.New("the server is not named: add url=")
		}
		prefix, _, _ := strings.Cut(base, "?")
		o.Fields["url"] = strings.TrimSuffix(prefix, "/") + path
	}
	if err := load.CheckURL(o.Fields["url"], schemes); err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}

	method, methodErr := o.Template("method")
	address, urlErr := o.Template("url")
	body, bodyErr := o.Template("body")
	headers, headersErr := o.Bindings.Headers(o.Fields["headers"])
	if err := cmp.Or(methodErr, urlErr, bodyErr, headersErr); err != nil {
		return nil, err
	}
	if method.Constant() {
		method, _ = o.Bindings.Compile(strings.ToUpper(method.Render(0))) // it has no binding to be unknown
	}
	if !workload.Token.MatchString(method.Render(0)) {
		return nil, fmt.Errorf("%q is not an HTTP method", method.Render(0))
	}
	address = address.Escaped(inURL)
	if _, err := url.Parse(address.Render(0)); err != nil || strings.Contains(address.Render(0), " ") {
		return nil, errors.New("url: percent-encode its spaces and special characters")
	}

	origin, _ := url.Parse(load.Origin(o.Fields["url"])) // CheckURL has parsed it
	secure := origin.Scheme == "https"
	result := &op{
		server: server{fasthttp.AddMissingPort(origin.Host, secure), secure},
		method: method, url: address, body: body, headers: headers,
		constant: method.Constant() && address.Constant() && body.Constant(),
	}
	if quoted := body.Escaped(workload.InJSON); isJSONDocument(quoted.Render(0)) {
		result.body, result.contentType = quoted, "application/json"
	}
	for _, h := range headers {
		result.constant = result.constant && h.Value.Constant()
	}
	return result, nil
}

func inURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func isJSONDocument(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "{[") == 0 && json.Valid([]byte(text))
}

// fill makes req the request of one cycle, and returns scratch for the next call.
func (o *op) fill(req *fasthttp.Request, cycle int64, scratch []byte) []byte {
	render := func(t workload.Template) []byte {
		scratch = t.Append(scratch[:0], cycle)
		return scratch
	}
	req.Reset()
	req.UseHostHeader = true
	req.Header.SetMethodBytes(render(o.method))
	req.SetRequestURIBytes(render(o.url))
	req.SetBody(render(o.body))
	if o.contentType != "" {
		req.Header.SetContentType(o.contentType)
	}
	for _, h := range o.headers {
		req.Header.SetBytesV(h.Name, render(h.Value))
	}
	return scratch
}
