//go:build integration

package browser

import (
	"fmt"
	"math/rand/v2"
	"net/url"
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

	desktop, phone = 1400, 390
)

func fold(variable string) string { return fmt.Sprintf(`#picker [data-name="%s"]`, variable) }

// state selects one of an unfolded variable's bars by the start of its label.
func state(variable, label string) string {
	return fmt.Sprintf(`%s [title^="%s"]`, fold(variable), label)
}

func (b *tab) unfold(variable string) {
	b.Helper()
	b.typeIn(fold(variable)+" summary", kb.Enter)
	b.expect(`document.querySelector(%q)`, fold(variable)+" .bar[title]")
}

func (b *tab) expectText(id, text string) {
	b.Helper()
	b.expect(`$(%q).innerText.includes(%q)`, id, text)
}

// retype replaces what a text box holds.
func (b *tab) retype(id, keys string) {
	b.Helper()
	b.run(fmt.Sprintf(`$(%q).select()`, id))
	b.typeIn("#"+id, keys)
}

// looksRight opens a page wide and narrow. It may ask for nothing but itself and what is beside it.
func (b *tab) looksRight(name, address string) {
	b.Helper()
	root := address[:strings.LastIndex(address, "/")]
	b.drain()
	for _, width := range []int64{desktop, phone} {
		b.open(address, width)
		b.expect(`document.querySelector("#columns h2 + *") && !document.querySelector("[aria-busy]")`)
		b.expect(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
		b.expect(`!/NaN|undefined|\[object/.test(document.body.innerText)`)
		b.photograph(fmt.Sprint(name, "-", width))
		requests, logged := b.drain()
		foreign := slices.ContainsFunc(requests, func(r string) bool { return !strings.HasPrefix(r, root) })
		if foreign || !slices.Contains(requests, address) || len(logged) > 0 {
			b.Errorf("%s asked for %q, and logged %q", address, requests, logged)
		}
	}
}

// The counts are the table's own, by GROUP BY.
func TestFlights(t *testing.T) {
	model := makeModel(t, "build", "--table", fixtures+"airlines.parquet", "--config", fixtures+"airlines.yaml",
		"--target", "arr_delay > 15")
	b, server := newTab(t), served(t, model)
	b.looksRight("flights-static", static(model))
	b.looksRight("flights-served", server)

	b.open(static(model), desktop)
	b.expectText("answer", "77,630 of 336,776 rows")
	b.expectText("drivers", "dep_delay")
	b.expectText("groups", "at least 160")
	b.expectText("verdict", "Strong patterns")
	b.exploreNetwork()
	b.searchInsights()

	evening := url.Values{
		"given": {"carrier = 'EV' AND month IN (6, 7) AND hour >= 17"}, "open": {"month"}, "by": {"origin"},
		"exclude": {"dep_delay", "dep_time", "arr_time", "air_time", "time_hour"},
	}
	b.open(server+"#"+evening.Encode(), desktop)
	b.expectText("answer", "1,081 of 2,311 rows")
	b.expect(`!document.querySelector("[aria-busy]")`)
	b.photograph("flights-question")

	b.open(server, desktop)
	b.editGivens()
	b.askInEnglish()

	b.open(server, phone)
	b.retype("sql", "carrier = 'OO' AND month = 1"+kb.Enter)
	b.expectText("answer", "1 of 1 row")
	b.expect(`document.querySelector(".headline.thin")`)
	b.unfold("origin")
	b.expect(`document.querySelector(%q)`, fold("origin")+" .bar.thin")
	b.photograph("flights-phone")
	b.run(`$("columns").scrollIntoView()`)
	b.expect(`scrollY > 1000 && $("question").getBoundingClientRect().top === 0 && $("question").offsetHeight < 200`)
}

func (b *tab) exploreNetwork() {
	b.typeIn(`.node[data-name="origin"]`, kb.Enter)
	b.expect(`%s === "origin" && $("variable").innerText.includes("JFK") && $("pick").value === "origin"`, chosen)
	b.expect(`[...$("variable").innerText.matchAll(/strength (\S+)/g)].every((m, i, all) => i === 0 || +m[1] <= +all[i - 1][1])`)
	b.do(chromedp.KeyEvent(kb.Tab + " "))
	b.expect(`%s === document.activeElement.dataset.name && %[1]s !== "origin"`, chosen)
	b.typeIn("#pick", "carr")
	b.expect(`%s === "carrier" && document.querySelector(".node.chosen").dataset.name === "carrier"`, chosen)
	b.typeIn("#variable .link", kb.Enter)
	b.expect(`%s !== "carrier" && document.activeElement === $("variable")`, chosen)
	b.expect(`document.querySelectorAll(".plot circle").length > 3 && $("columns").innerText.includes("tailnum")`)
}

func (b *tab) searchInsights() {
	for words, pattern := range map[string]string{"UA": `\bUA\b`, "late": "_delay", "December": "month is", "saturday": "Saturday"} {
		b.retype("search", words)
		b.expect(`$("list").children.length && [...$("list").children].every((card) => /%s/.test(card.innerText))`, pattern)
	}
	b.retype("search", "carr")
	b.expect(`!$("list").children.length && $("found").textContent.startsWith("0 of") && $("more").hidden`)
}

func (b *tab) editGivens() {
	b.typeIn("#sql", "month = 6 -- June"+kb.Enter)
	b.expectText("answer", "of 28,243 rows")
	b.typeIn("#find", "july")
	b.expect(`document.querySelectorAll("#picker details:not([hidden])").length === 1`)
	b.unfold("month")
	b.click(state("month", "July"))
	b.expectText("answer", "of 57,668 rows")
	b.expectText("answer", "against 23% overall")
	b.expectText("chips", "month: June to July")

	b.typeIn("#sql", "origin = 'E") // not applied
	b.run(`window.stale = true, setTimeout(() => location.reload())`)
	b.expect(`!window.stale && $("sql").value === "origin = 'E" && $("answer").innerText.includes("of 57,668 rows")`)
	b.expect(`document.querySelector(%q).ariaPressed === "true"`, state("month", "July"))
	b.run(`history.back()`)
	b.expectText("answer", "of 28,243 rows")

	b.retype("sql", "month = 7"+kb.Enter)
	b.expectText("answer", "of 57,668 rows")
	b.retype("sql", "mnth = 8"+kb.Enter)
	b.expectText("refusal", "did you mean")
	b.expect(`$("sql").value === "mnth = 8"`)
}

func (b *tab) askInEnglish() {
	b.typeIn("#english", "How likely is an arrival delay over 60 minutes when the origin is EWR?"+kb.Enter)
	b.expectText("answer", "arr_delay > 60")
	b.expectText("chips", "origin: EWR")
	b.expectText("chips", "month: June to July")
	b.typeIn(`#chips [aria-label^="Remove month"]`, kb.Enter)
	b.expectText("answer", "of 120,835 rows")
	b.expect(`$("chips").contains(document.activeElement)`)

	b.retype("english", "How likely is a high arrival delay?"+kb.Enter)
	b.expect(`document.querySelector("#reading .warning")`)
	b.retype("target", "avg(dep_delay)"+kb.Enter)
	b.expectText("answer", "15.11")
	b.typeIn("#by", "time_hour_w")
	b.expectText("groups", "Saturday")
	b.typeIn(`#groups [title^="Saturday"]`, kb.Enter)
	b.expectText("chips", "Saturday")
}

func TestAsia(t *testing.T) {
	model := makeModel(t, "import", fixtures+"networks/asia.bif", "--metadata", fixtures+"networks/asia.metadata.csv")
	b, server := newTab(t), served(t, model)
	b.looksRight("asia-static", static(model))
	b.looksRight("asia-served", server)

	b.open(server, desktop)
	b.retype("target", "xray = 'yes'"+kb.Enter)
	b.expectText("answer", "11%")
	b.unfold("tub")
	b.typeIn(state("tub", "yes"), kb.Enter)
	b.expectText("answer", "98%")
	b.unfold("either")
	b.typeIn(state("either", "no"), " ") // which cannot happen with tuberculosis
	b.expect(`document.querySelector("#answer .bad") && !document.querySelector(".headline")`)
	b.do(chromedp.KeyEvent(" "))
	b.expectText("answer", "98%")
	b.click("#clear")
	b.expectText("answer", "11%")

	b.typeIn("#english", "half a question")
	publish(t, model, "import", fixtures+"networks/cancer.bif")
	b.expectText("picker", "Smoker") // the page reloaded, and still had its token
	b.expect(`$("english").value === "half a question"`)

	root, _, _ := strings.Cut(server, "?")
	b.open(root, desktop)
	b.expect(`document.body.innerText.includes("the token is missing") && !document.body.innerText.includes("Smoker")`)
}

func TestSixtyVariablesFitTheFrame(t *testing.T) {
	model := makeModel(t, "import", fixtures+"networks/hailfinder.bif")
	b := newTab(t)
	b.looksRight("hailfinder-static", static(model))
	b.looksRight("hailfinder-served", served(t, model))
	b.open(static(model), desktop)
	b.typeIn("#fit", kb.Enter)
	b.expect(`$("graph").scrollWidth <= $("graph").clientWidth && $("graph").scrollHeight <= $("graph").clientHeight`)
	b.expect(`nodes.every((node) => [...node.querySelectorAll("text")].every((text) => text.getBBox().width <= node.querySelector("rect").getBBox().width))`)
}

func writeTable(t *testing.T, name, rows string) string {
	table := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(table, []byte(rows), 0o600))
	return table
}

func TestNoiseIsCalledNoise(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 1)), "a,b,c\n"
	for range 3000 {
		rows += fmt.Sprintf("%d,%d,%d\n", random.IntN(2), random.IntN(4), random.IntN(6))
	}
	b := newTab(t)
	b.open(static(makeModel(t, "build", "--table", writeTable(t, "noise.csv", rows), "--target", "a = 1")), desktop)
	b.expectText("verdict", "No pattern was found")
	b.expectText("card", "no better than chance")
	b.expectText("drivers", "No column tells more")
}

func TestMarkupInATableStaysText(t *testing.T) {
	const name, value = "<img src=x onerror=alert(1)>", "</script><b id=injected>it's"
	rows := name + ",__proto__\n" + strings.Repeat(value+",a\n"+strings.Repeat("w", 300)+",b\n", 100)
	model := makeModel(t, "build", "--table", writeTable(t, "<i>.csv", rows), "--target", `"__proto__" = 'a'`)
	b, server := newTab(t), served(t, model)
	b.looksRight("markup-static", static(model))
	b.looksRight("markup-served", server)
	b.open(server, desktop)
	b.unfold(name)
	b.click(state(name, value))
	b.expectText("answer", "100 of 100 rows")
	b.expectText("chips", "</script>")
	b.expect(`!document.querySelector("img, b, i")`)
}
