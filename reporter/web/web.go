// Package web draws a run in a browser: the typed view of it, and the script
// and stylesheet that the HTML report and the console share. It reads and
// writes no events.
//
// A page that has loaded Script and Stylesheet calls
//
//	const run = soak.mount(element);
//	run.update(view);
//
// with a View as JSON, as often as it has a newer one, and run.destroy() at the end.
package web

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"sync"
)

var (
	//go:embed assets/uplot/uPlot.iife.min.js
	uplotScript string
	//go:embed assets/uplot/uPlot.min.css
	uplotStyle string
	//go:embed assets/uplot/LICENSE
	uplotLicence string

	//go:embed assets/dom.js
	domScript string
	//go:embed assets/chart.js
	chartScript string
	//go:embed assets/run.js
	runScript string
	//go:embed assets/run.css
	runStyle string
	//go:embed assets/page.html
	pageSource string
)

// Script is uPlot with its licence, and the code that draws a View. It defines
// the global soak, with mount and the parts that it is made of.
func Script() string {
	return "/*! uPlot\n" + uplotLicence + "*/\n" + uplotScript +
		"\nconst soak = (() => {\n'use strict';\n" + domScript + chartScript + runScript +
		"return { mount, h, table, section, badge, paged, clock, number, Board, Chart };\n})();\n"
}

// Stylesheet styles a whole page, light or dark as the reader prefers.
func Stylesheet() string { return uplotStyle + "\n" + runStyle }

const drawReport = "soak.mount(document.querySelector('main')).update(JSON.parse(document.getElementById('view').textContent));\n"

var page = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })

// WritePage writes a view as one HTML file that needs nothing else.
func WritePage(w io.Writer, view View) error {
	script := Script() + drawReport
	return page().Execute(w, struct {
		View
		Policy string
		Script template.JS
		Style  template.CSS
	}{
		View:   view,
		Policy: Policy(script),
		Script: template.JS(script),
		Style:  template.CSS(Stylesheet()),
	})
}

// Policy is a content security policy that lets no script run but this one, and nothing be fetched.
func Policy(script string) string {
	hash := sha256.Sum256([]byte(script))
	return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

// ReadPage takes the view back out of what WritePage wrote.
func ReadPage(page []byte) (View, error) {
	var view View
	_, data, found := bytes.Cut(page, []byte(`<script type="application/json" id="view">`))
	if !found {
		return view, errors.New("the page is no report")
	}
	err := json.NewDecoder(bytes.NewReader(data)).Decode(&view)
	return view, err
}
