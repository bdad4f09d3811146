package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/d2lang/dagro"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// WriteSVG draws a graph, with each edge as thick as it is strong.
func WriteSVG(w io.Writer, g *arrowbn.Graph) error {
	d, err := layOut(g)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="%.0f %.0f %.0[1]f %.0[2]f" `+
		`font-family="system-ui, sans-serif" font-size="13" text-anchor="middle">`+"\n", d.right-d.left, d.bottom-d.top, d.left, d.top)
	out.WriteString(`<defs><marker id="tip" viewBox="0 0 10 10" refX="8" refY="5" markerWidth="9" markerHeight="9" ` +
		`markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 5L0 10z" fill="#64748b"/></marker></defs>` + "\n")
	strongest := 0.0
	for _, a := range d.arrows {
		strongest = max(strongest, a.Strength)
	}
	for _, a := range d.arrows {
		writeArrow(&out, a, strongest)
	}
	for _, b := range d.boxes {
		writeBox(&out, b)
	}
	out.WriteString("</svg>\n")
	_, err = out.WriteTo(w)
	return err
}

func writeBox(out *bytes.Buffer, b box) {
	fmt.Fprintf(out, `<g class="node" data-name="%s"><title>%[1]s</title>`+
		`<rect x="%.1f" y="%.1f" width="%.1f" height="%.0f" rx="7" fill="#f1f5f9" stroke="#94a3b8"/>`,
		escape(b.name), b.x-b.width/2, b.y-b.height/2, b.width, b.height)
	for i, line := range b.lines {
		baseline := b.y + 4.5 + lineHeight*(float64(i)-float64(len(b.lines)-1)/2)
		fmt.Fprintf(out, `<text x="%.1f" y="%.1f" fill="#0f172a">%s</text>`, b.x, baseline, escape(line))
	}
	out.WriteString("</g>\n")
}

func writeArrow(out *bytes.Buffer, a arrow, strongest float64) {
	width, class, opacity := 1.5, "edge", 0.75
	if strongest > 0 {
		width = 0.8 + 3.7*math.Sqrt(max(a.Strength, 0)/strongest)
	}
	if a.minor {
		class, opacity = "edge minor", 0.13
	}
	fmt.Fprintf(out, `<path class="%s" data-parent="%s" data-child="%s" d="%s" fill="none" stroke="#64748b" stroke-width="%.1f" opacity="%.2f" `+
		`marker-end="url(#tip)"><title>%[2]s → %[3]s</title></path>`+"\n", class, escape(a.Parent), escape(a.Child), a.path, width, opacity)
}

// curve rounds a route's corners: each inner point pulls a quadratic piece between two midpoints.
func curve(points []dagro.Point) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M%.1f %.1f", points[0].X, points[0].Y)
	for i := 1; i < len(points)-1; i++ {
		p, next := points[i], points[i+1]
		fmt.Fprintf(&path, "Q%.1f %.1f %.1f %.1f", p.X, p.Y, (p.X+next.X)/2, (p.Y+next.Y)/2)
	}
	last := points[len(points)-1]
	fmt.Fprintf(&path, "L%.1f %.1f", last.X, last.Y)
	return path.String()
}

// throughGutters draws a route from left to right, level across each layer and turning only between them.
// A route's inner points lie by turns between two layers and within one.
func throughGutters(from, to box, route []dagro.Point) string {
	var path strings.Builder
	x, y := from.x+from.width/2, from.y
	fmt.Fprintf(&path, "M%.1f %.1f", x, y)
	turn := func(nextX, nextY float64) {
		fmt.Fprintf(&path, "C%.1f %.1f %.1[1]f %.1[3]f %.1f %.1[3]f", (x+nextX)/2, y, nextY, nextX)
	}
	for i := 2; i < len(route)-2; i += 2 {
		turn(route[i].X-from.width/2, route[i].Y)
		x, y = route[i].X+from.width/2, route[i].Y
		fmt.Fprintf(&path, "H%.1f", x)
	}
	const tip = 7
	turn(to.x-to.width/2-tip, to.y)
	fmt.Fprintf(&path, "h%d", tip)
	return path.String()
}

func escape(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder never fails
	return out.String()
}
