//go:build integration

package browser

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// patience is how long a test waits for the page, on a busy machine.
const patience = 45 * time.Second

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func program(t *testing.T, args ...string) *exec.Cmd {
	if os.Getenv("PIPELINE") == "" {
		t.Fatal("PIPELINE must name the program; run make integration-browser")
	}
	return exec.CommandContext(t.Context(), os.Getenv("PIPELINE"), args...)
}

// makeModel runs build or import, and returns the model.
func makeModel(t *testing.T, args ...string) string {
	t.Helper()
	model := filepath.Join(t.TempDir(), "m.bn")
	publish(t, model, args...)
	return model
}

func publish(t *testing.T, model string, args ...string) {
	t.Helper()
	if output, err := program(t, append(args, "--out", model)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func static(model string) string { return "file://" + model + "/current/report.html" }

// served runs pipeline serve until the test ends, and returns its URL.
func served(t *testing.T, model string) string {
	t.Helper()
	cmd := program(t, "serve", model, "--listen", "127.0.0.1:0", "--json")
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	var reply struct{ URL string }
	check(t, json.NewDecoder(bufio.NewReader(stdout)).Decode(&reply))
	return reply.URL
}

// A tab is a browser with one page, and a record of what that page asked for and logged.
type tab struct {
	*testing.T
	ctx context.Context

	mu               sync.Mutex
	requests, logged []string
}

func newTab(t *testing.T) *tab {
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; install Chromium, or name a browser in CHROMIUM", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b := &tab{T: t, ctx: ctx}
	check(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			b.note(&b.requests, sent.Request.URL)
		}
	}))
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			b.note(&b.logged, message.String())
		}
	}()
	return b
}

func (b *tab) note(list *[]string, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, text)
}

// drain returns what has been asked for and logged since the last call.
func (b *tab) drain() (requests, logged []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	requests, logged, b.requests, b.logged = slices.DeleteFunc(b.requests, func(url string) bool { return url == "data:," }), b.logged, nil, nil
	return requests, logged
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, stop := context.WithTimeout(b.ctx, patience) // or a step waits for ever for an element that never comes
	defer stop()
	check(b.T, chromedp.Do(ctx, steps...))
}

func (b *tab) open(url string, width int64) {
	b.Helper()
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(url))
}

func (b *tab) typeIn(selector, keys string) {
	b.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

func (b *tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// run evaluates a JavaScript expression for its effect.
func (b *tab) run(expression string) {
	b.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("("+expression+", true)"))
	check(b.T, err)
}

// expect waits for a JavaScript expression to be true. It outlasts a reload.
func (b *tab) expect(format string, args ...any) {
	b.Helper()
	expression := fmt.Sprintf(format, args...)
	for end := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")); holds {
			return
		} else if time.Now().After(end) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.Fatalf("%s is not true (%v); the page says:\n%.1500s", expression, err, text)
		}
	}
}

// photograph saves what is in view, if SCREENSHOTS names a folder.
func (b *tab) photograph(name string) {
	b.Helper()
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		b.expect("!document.getAnimations().length")
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		check(b.T, err)
		check(b.T, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o666))
	}
}
