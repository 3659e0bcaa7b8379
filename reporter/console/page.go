package console

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"

	"github.com/soakctl/soakctl/reporter/web"
)

//go:embed assets
var assets embed.FS

// joined gives the assets that match a pattern, in the order of their names.
func joined(pattern string) string {
	var all strings.Builder
	paths, _ := fs.Glob(assets, pattern)
	for _, path := range paths {
		text, _ := assets.ReadFile(path)
		all.Write(text)
	}
	return all.String()
}

// page is the one document of the console. It holds nothing of the workspace.
var page = sync.OnceValues(func() (html, policy string) {
	script := web.Script() + "(() => {\n'use strict';\n" + joined("assets/*.js") + "begin();\n})();\n"
	var text strings.Builder
	_ = template.Must(template.ParseFS(assets, "assets/page.html")).Execute(&text, struct {
		Script template.JS
		Style  template.CSS
	}{template.JS(script), template.CSS(web.Stylesheet() + joined("assets/*.css"))})
	return text.String(), web.Policy(script) + "; connect-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
})

func servePage(w http.ResponseWriter, _ *http.Request) {
	html, policy := page()
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write([]byte(html))
}
