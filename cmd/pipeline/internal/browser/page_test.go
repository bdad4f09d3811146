//go:build integration

package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	fixtures = "../../../../fixtures/"
	chosen   = `document.querySelector("#variable h2").textContent`
)

// state selects one of the question panel's bars by its variable and the start of its label.
func state(variable, label string) string {
	return fmt.Sprintf(`#live [aria-label="%s"] [title^="%s"]`, variable, label)
}

func (b *tab) expectShare(variable, label, share string) {
	b.Helper()
	b.expect(`document.querySelector(%q).lastChild.innerText === %q`, state(variable, label), share)
}

// looksRight opens a model's page wide and narrow, static and served.
func (b *tab) looksRight(name, model, server string) {
	b.Helper()
	root, _, _ := strings.Cut(server, "?")
	for _, width := range []int64{1400, 390} {
		for kind, url := range map[string]string{"static": static(model), "served": server} {
			b.open(url, width)
			b.expect(`document.querySelector("#columns h2 + *") && (!$("live") || $("answer").textContent)`)
			b.expect(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
			b.expect(`!/NaN|undefined|\[object/.test(document.body.innerText)`)
			b.photograph(fmt.Sprint(name, "-", kind, "-", width))
			requests, logged := b.drain()
			foreign := slices.ContainsFunc(requests, func(r string) bool { return r != static(model) && !strings.HasPrefix(r, root) })
			if foreign || !slices.Contains(requests, url) || len(logged) > 0 {
				b.Errorf("%s asked for %q, and logged %q", url, requests, logged)
			}
		}
	}
}

func TestFlights(t *testing.T) {
	model := makeModel(t, "build", "--table", fixtures+"airlines.parquet", "--config", fixtures+"airlines.yaml")
	b, server := newTab(t), served(t, model)

	b.open(static(model), 1400)
	b.typeIn(`.node[data-name="origin"]`, kb.Enter)
	b.expect(`%s === "origin" && $("variable").innerText.includes("JFK") && $("pick").value === "origin"`, chosen)
	b.do(chromedp.KeyEvent(kb.Tab + " "))
	b.expect(`%s === document.activeElement.dataset.name && %[1]s !== "origin"`, chosen)
	b.typeIn("#pick", "carr")
	b.expect(`%s === "carrier" && document.querySelector(".node.chosen").dataset.name === "carrier"`, chosen)
	b.typeIn("#variable .link", kb.Enter)
	b.expect(`%s !== "carrier" && document.activeElement.tagName === "H2"`, chosen)
	b.click(`.node[data-name="dest"]`)
	b.expect(`%s === "dest"`, chosen)

	b.typeIn("#filter", "DEP_DELAY arr_")
	b.expect(`$("list").children.length && [...$("list").children].every((card) => /dep_delay/.test(card.innerText) && /arr_/.test(card.innerText))`)
	b.typeIn("#filter", " unicorn")
	b.expect(`!$("list").children.length && $("found").textContent.startsWith("0 of") && $("more").hidden`)
	b.expect(`document.querySelectorAll(".plot circle").length > 3 && $("columns").innerText.includes("tailnum")`)
	if requests, logged := b.drain(); !slices.Equal(requests, []string{static(model)}) || len(logged) > 0 {
		t.Errorf("the static page asked for %q, and logged %q", requests, logged)
	}

	// The shares are the table's own, by GROUP BY.
	b.open(server, 1400)
	b.expectShare("carrier", "B6", "16%")
	b.click(state("origin", "JFK"))
	b.expectShare("carrier", "B6", "38%")
	b.typeIn("#question", "How likely is an arrival delay over 60 minutes when the origin is EWR?"+kb.Enter)
	b.expectShare("carrier", "UA", "38%")
	b.expect(`$("answer").innerText.includes("P(arr_delay > 60 | origin = 'EWR')")`)
	b.click(state("carrier", "UA"))
	b.expect(`/^origin = 'EWR' AND .*'UA'/.test($("given").value) && $("answer").innerText.includes("46,087 of")`)
	b.photograph("flights-asked")
	b.looksRight("flights", model, server)
}

func TestAsia(t *testing.T) {
	model := makeModel(t, "import", fixtures+"networks/asia.bif", "--metadata", fixtures+"networks/asia.metadata.csv")
	b, server := newTab(t), served(t, model)
	b.looksRight("asia", model, server)

	b.open(server, 1400)
	b.expectShare("lung", "yes", "5.5%")
	b.typeIn(state("tub", "yes"), kb.Enter)
	b.expectShare("xray", "yes", "98%")
	b.click(state("either", "no")) // which cannot happen with tuberculosis
	b.expect(`document.querySelector("#answer .bad")`)
	b.expectShare("xray", "yes", "")
	b.click(state("either", "no"))
	b.expectShare("xray", "yes", "98%")

	b.click("#clear")
	b.expectShare("xray", "yes", "11%")
	publish(t, model, "import", fixtures+"networks/cancer.bif")
	b.expectShare("Smoker", "True", "30%") // the page reloaded, and still had its token

	root, _, _ := strings.Cut(server, "?")
	b.open(root, 1400)
	b.expect(`document.body.innerText.includes("the token is missing") && !document.body.innerText.includes("Smoker")`)
}

func TestSixtyVariablesFitTheFrame(t *testing.T) {
	model := makeModel(t, "import", fixtures+"networks/hailfinder.bif")
	b := newTab(t)
	b.looksRight("hailfinder", model, served(t, model))
	b.open(static(model), 1400)
	b.click("#fit")
	b.expect(`$("graph").scrollWidth <= $("graph").clientWidth && $("graph").scrollHeight <= $("graph").clientHeight`)
	b.expect(`nodes.every((node) => [...node.querySelectorAll("text")].every((text) => text.getBBox().width <= node.querySelector("rect").getBBox().width))`)
}

func TestMarkupInATableStaysText(t *testing.T) {
	const name, value = "<img src=x onerror=alert(1)>", "</script><b id=injected>it's"
	table := filepath.Join(t.TempDir(), "<i>.csv")
	check(t, os.WriteFile(table, []byte(name+",__proto__\n"+strings.Repeat(value+",a\n"+strings.Repeat("w", 300)+",b\n", 100)), 0o600))
	model := makeModel(t, "build", "--table", table)
	b, server := newTab(t), served(t, model)
	b.looksRight("markup", model, server)
	b.open(server, 1400)
	b.click(state(name, value))
	b.expect(`$("answer").innerText.includes("100 of 200")`)
	b.expect(`!document.querySelector("img, b, i") && $("list").innerText.includes(%q)`, name)
}
