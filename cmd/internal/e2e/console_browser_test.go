package e2e

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	cdpage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/soakctl/soakctl/deploy/testbed"
)

// console starts one, and gives the URL that it prints.
func (w *workspace) console(args ...string) (*command, string) {
	w.Helper()
	c := w.start(append([]string{"console"}, args...)...)
	var url string
	testbed.Eventually(w.T, "the console's URL", func() bool {
		url = regexp.MustCompile(`http://\S+\n`).FindString(c.stdout.String())
		return url != "" || strings.Contains(c.stderr.String(), "soakctl:")
	})
	if url == "" {
		w.Fatal(c.stderr.String())
	}
	return c, strings.TrimSpace(url)
}

// browserPatience is only ever used up by a failing test.
const browserPatience = 3 * time.Minute

// tab is a page in headless Chromium. An exception in it, or a breach of its policy, fails the test.
type tab struct {
	w   *workspace
	ctx context.Context
}

func (w *workspace) browse(url string) *tab {
	w.Helper()
	ctx, stop := chromedp.NewExecAllocator(context.Background(),
		chromedp.ExecPath(testbed.Need(w.T, "chromium", "apt-get install chromium")),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.WindowSize(1200, 900), chromedp.WSURLReadTimeout(browserPatience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// The page shows a refusal, and the browser logs it as well.
			if !strings.HasPrefix(message.Text, "Failed to load resource") {
				w.Errorf("the page logged: %s", message.Text)
			}
		}
	})
	w.Cleanup(func() {
		closeTab()
		stop()
		listening.Wait()
	})
	t := &tab{w, ctx}
	t.do(chromedp.Navigate(url))
	return t
}

func (t *tab) do(steps ...chromedp.Action[chromedp.Void]) *tab {
	t.w.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, browserPatience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		t.w.Fatalf("%v, on a page that says:\n%s", err, t.text())
	}
	return t
}

func evaluate[T any](t *tab, expression string) T {
	t.w.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	t.w.must(err)
	return value
}

func (t *tab) text() string { return evaluate[string](t, "document.body.innerText") }

func (t *tab) await(what string, holds func() bool) *tab {
	t.w.Helper()
	for deadline := time.Now().Add(browserPatience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.w.Fatalf("gave up waiting for %s, on a page that says:\n%.3000s", what, t.text())
		}
	}
	return t
}

func (t *tab) until(expression string) *tab {
	t.w.Helper()
	return t.await(expression, func() bool { return evaluate[bool](t, "Boolean("+expression+")") })
}

// shows waits until each text is on the page.
func (t *tab) shows(texts ...string) *tab {
	t.w.Helper()
	for _, text := range texts {
		t.until("document.body.innerText.includes(" + strconv.Quote(text) + ")")
	}
	return t
}

// reload waits for the new document's own load event. chromedp's Reload alone
// also returns on a change of the fragment that came just before it.
func (t *tab) reload() *tab {
	t.w.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, browserPatience)
	defer cancel()
	loads := chromedp.Events(ctx, cdpage.LoadEventFired)
	t.do(chromedp.Reload())
	for _, err := range loads {
		t.w.must(err)
		break
	}
	return t
}

// aim gives the middle of an element, and lets the next click count only if it lands there.
const aim = `((element) => {
	if (!element) return [];
	window.landed = false;
	window.onlyThere?.abort();
	window.onlyThere = new AbortController();
	addEventListener('click', (click) => {
		window.landed = element.contains(click.target);
		if (!landed) click.preventDefault(), click.stopPropagation();
	}, { capture: true, once: true, signal: onlyThere.signal });
	element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
	const [{ x, y, width, height } = {}] = element.getClientRects();
	return width ? [x + width / 2, y + height / 2] : [];
})`

// press clicks an element with the mouse. A live page can move or redraw it
// under the pointer, so a click that misses is made again.
func (t *tab) press(element string) *tab {
	t.w.Helper()
	return t.await("a click on "+element, func() bool {
		at := evaluate[[]float64](t, aim+"("+element+")")
		return len(at) == 2 && evaluate[bool](t.do(chromedp.MouseClickXY(at[0], at[1])), "landed")
	})
}

// click presses the link, button or label that starts with the text.
func (t *tab) click(text string) *tab {
	t.w.Helper()
	return t.press(fmt.Sprintf("[...document.querySelectorAll('a, button, label')].find((e) => e.checkVisibility() && e.innerText.startsWith(%q))", text))
}

// view opens one from the bar, and waits until it has taken the place of the last.
func (t *tab) view(name string) *tab {
	t.w.Helper()
	evaluate[bool](t, "window.last = location.hash === '#"+name+"' ? null : document.querySelector('.view'), true")
	return t.press(`document.querySelector('nav a[href="#` + name + `"]')`).until("!last?.isConnected")
}

// fill types over a field's value.
func (t *tab) fill(name, keys string) *tab {
	t.w.Helper()
	field := fmt.Sprintf("document.querySelector('[name=%s]')", name)
	t.until(field + "?.checkVisibility()")
	evaluate[bool](t, field+".focus(), "+field+".select?.(), true")
	return t.do(chromedp.KeyEvent(keys))
}

// compare ticks the first two runs that can be ticked.
func (t *tab) compare() *tab {
	t.w.Helper()
	const boxes = "document.querySelectorAll('.lines [type=checkbox]')"
	return t.press(boxes + "[0]").press(boxes + "[1]").click("Compare the two")
}

// fitsAPhone insists that the page does not scroll sideways at 360 pixels.
func (t *tab) fitsAPhone() *tab {
	t.w.Helper()
	t.do(chromedp.EmulateViewport(360, 700))
	t.until("innerWidth === 360 && document.documentElement.scrollWidth <= 360")
	return t.do(chromedp.EmulateViewport(1200, 900))
}
