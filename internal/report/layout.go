package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode"

	"github.com/d2lang/dagro"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	boxHeight    = 30
	longestLabel = 28
	mostUpright  = 24
	// mostRouted bounds the layout's time, which grows faster than the edges do.
	mostRouted = 250
)

type box struct {
	name, label string
	x, y, width float64 // x and y are the centre
}

type arrow struct {
	arrowbn.Edge
	points []dagro.Point
	// minor marks an edge that did not shape the layout, and is drawn faintly.
	minor bool
}

type drawing struct {
	width, height float64
	boxes         []box
	arrows        []arrow
}

// backbone picks the edges that shape the layout: all of a sparse graph's, and otherwise each variable's
// strongest and then the strongest of the rest. Routing every edge of a dense graph spreads it too thin to read.
func backbone(g *arrowbn.Graph) []bool {
	order := make([]int, len(g.Edges))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(g.Edges[b].Strength, g.Edges[a].Strength) })
	chosen, reached := make([]bool, len(order)), map[string]bool{}
	left := min(max(40, len(g.Variables)*6/5), mostRouted)
	for _, i := range order {
		if e := g.Edges[i]; left > 0 && (!reached[e.Parent] || !reached[e.Child]) {
			chosen[i], reached[e.Parent], reached[e.Child] = true, true, true
			left--
		}
	}
	for _, i := range order {
		if left > 0 && !chosen[i] {
			chosen[i] = true
			left--
		}
	}
	return chosen
}

func newBox(name string) box {
	runes := []rune(name)
	if len(runes) > longestLabel {
		runes = slices.Concat(runes[:longestLabel/2-1], []rune("…"), runes[len(runes)-longestLabel/2:])
	}
	b := box{name: name, label: string(runes), width: 20}
	for _, r := range runes {
		switch {
		case r >= 0x2E80: // CJK and emoji are about as wide as they are high
			b.width += 14
		case unicode.IsUpper(r):
			b.width += 9.5
		default:
			b.width += 7.4
		}
	}
	return b
}

// layOut places the graph in layers, with dagre's method. Boxes are wide, so the many in a layer of a
// large graph fit best one above another, with the layers running from left to right.
func layOut(g *arrowbn.Graph) (*drawing, error) {
	d, ids := &drawing{}, map[string]int{}
	graph := dagro.NewGraph(dagro.GraphOptions{Compound: true, Multigraph: true})
	settings, sideways := dagro.Attrs{"rankdir": "TB", "nodesep": 18, "edgesep": 10, "ranksep": 26, "marginx": 12, "marginy": 12}, len(g.Variables) > mostUpright
	if sideways {
		settings["rankdir"], settings["nodesep"], settings["edgesep"], settings["ranksep"] = "LR", 8, 4, 30
	}
	graph.SetGraph(settings)
	for i, name := range g.Variables {
		d.boxes, ids[name] = append(d.boxes, newBox(name)), i
		graph.SetNode(strconv.Itoa(i), dagro.Attrs{"width": d.boxes[i].width, "height": boxHeight})
	}
	routed := backbone(g)
	for i, e := range g.Edges {
		if routed[i] {
			graph.SetEdge(strconv.Itoa(ids[e.Parent]), strconv.Itoa(ids[e.Child]), dagro.Attrs{})
		}
	}
	if err := dagro.Layout(graph); err != nil {
		return nil, fmt.Errorf("laying out the graph: %w", err)
	}
	d.width, d.height = number(graph.Graph(), "width"), number(graph.Graph(), "height")
	for i := range d.boxes {
		node := graph.Node(strconv.Itoa(i))
		d.boxes[i].x, d.boxes[i].y = number(node, "x"), number(node, "y")
	}
	for i, e := range g.Edges {
		from, to := ids[e.Parent], ids[e.Child]
		a := arrow{Edge: e, minor: !routed[i]}
		if routed[i] {
			attrs, _ := graph.EdgeByArgs(strconv.Itoa(from), strconv.Itoa(to)).(dagro.Attrs)
			a.points, _ = attrs["points"].([]dagro.Point)
		}
		if len(a.points) < 2 {
			a.points = shortcut(d.boxes[from], d.boxes[to], sideways)
		}
		d.arrows = append(d.arrows, a)
	}
	return d, nil
}

func number(attrs any, key string) float64 {
	values, _ := attrs.(dagro.Attrs)
	x, _ := values[key].(float64)
	return x
}

// shortcut joins two boxes by their facing sides, or by an arch if they are in one layer.
func shortcut(from, to box, sideways bool) []dagro.Point {
	leave, enter, ahead := 1.0, -1.0, to.y-from.y
	if sideways {
		ahead = to.x - from.x
	}
	if ahead < 0 {
		leave, enter = enter, leave
	} else if ahead == 0 {
		enter = leave
	}
	outside := func(b box, side, gap float64) dagro.Point {
		if sideways {
			return dagro.Point{X: b.x + side*(b.width/2+gap), Y: b.y}
		}
		return dagro.Point{X: b.x, Y: b.y + side*(boxHeight/2+gap)}
	}
	const stub = 15
	return []dagro.Point{outside(from, leave, 0), outside(from, leave, stub), outside(to, enter, stub), outside(to, enter, 0)}
}
