package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/d2lang/dagro"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	// mostUpright is the most variables whose layers fit a screen from side to side.
	mostUpright = 24
	// mostRouted bounds the layout's time, which grows faster than the edges do.
	mostRouted = 250
)

type arrow struct {
	arrowbn.Edge
	path string
	// minor marks an edge that did not shape the layout, and is drawn faintly.
	minor bool
}

type drawing struct {
	left, top, right, bottom float64
	boxes                    []box
	arrows                   []arrow
}

// include widens the drawing to hold a point, and a margin in which a shortcut can turn.
func (d *drawing) include(x, y float64) {
	const margin = 18
	d.left, d.right = min(d.left, x-margin), max(d.right, x+margin)
	d.top, d.bottom = min(d.top, y-margin), max(d.bottom, y+margin)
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
	left := min(max(40, len(g.Variables)*11/10), mostRouted)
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

// layOut places the graph in layers, with dagre's method. Boxes are wide, so the many in a layer of a
// large graph fit best one above another, with the layers running from left to right.
func layOut(g *arrowbn.Graph) (*drawing, error) {
	d, ids := &drawing{}, map[string]int{}
	graph := dagro.NewGraph(dagro.GraphOptions{Compound: true, Multigraph: true})
	settings := dagro.Attrs{"rankdir": "TB", "nodesep": 22, "edgesep": 10, "ranksep": 28}
	sideways, wrapAt, widest := len(g.Variables) > mostUpright, float64(uprightWrap), 0.0
	if sideways {
		settings["rankdir"], settings["nodesep"], settings["edgesep"], settings["ranksep"], wrapAt = "LR", 8, 5, 60, sidewaysWrap
	}
	graph.SetGraph(settings)
	d.boxes = newBoxes(g.Variables, wrapAt)
	for i, name := range g.Variables {
		ids[name] = i
		widest = max(widest, d.boxes[i].width)
	}
	for i := range d.boxes {
		if sideways { // even columns leave a clear gutter for the edges to turn in
			d.boxes[i].width = widest
		}
		graph.SetNode(strconv.Itoa(i), dagro.Attrs{"width": d.boxes[i].width, "height": d.boxes[i].height})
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
	d.include(0, 0)
	d.include(number(graph.Graph(), "width"), number(graph.Graph(), "height"))
	for i := range d.boxes {
		node := graph.Node(strconv.Itoa(i))
		d.boxes[i].x, d.boxes[i].y = number(node, "x"), number(node, "y")
	}
	for i, e := range g.Edges {
		from, to := ids[e.Parent], ids[e.Child]
		var route []dagro.Point
		if routed[i] {
			attrs, _ := graph.EdgeByArgs(strconv.Itoa(from), strconv.Itoa(to)).(dagro.Attrs)
			route, _ = attrs["points"].([]dagro.Point)
		}
		for _, p := range route { // the library's own size leaves out the routes
			d.include(p.X, p.Y)
		}
		a := arrow{Edge: e, minor: !routed[i]}
		switch {
		case len(route) < 2:
			a.path = curve(shortcut(d.boxes[from], d.boxes[to], sideways))
		case sideways:
			a.path = throughGutters(d.boxes[from], d.boxes[to], route)
		default:
			a.path = curve(route)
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
		return dagro.Point{X: b.x, Y: b.y + side*(b.height/2+gap)}
	}
	const stub = 15
	return []dagro.Point{outside(from, leave, 0), outside(from, leave, stub), outside(to, enter, stub), outside(to, enter, 0)}
}
