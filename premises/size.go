package premises

import (
	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// maxPremises is some thirty times what the largest networks in bnlearn's repository have.
	maxPremises = 1_000_000
	// maxBytes bounds the premises in memory, which long names and many parents or states fill sooner.
	// With the collector's slack and the search index, a run is then written within 2 GB.
	maxBytes = 512 << 20
)

// CheckSize refuses a network whose premises are too many or too long to write, without making any.
func CheckSize(net *arrowbn.Network) error {
	nodes, words := net.Nodes(), wordsOf(net)
	var total, bytes, most int64
	largest := 0
	for i, node := range nodes {
		rows := int64(len(node.Probabilities) / len(node.Variable.States))
		size := rows * words.bytesEach(i, node.Parents)
		if total, bytes = total+rows, bytes+size; size > most {
			largest, most = i, size
		}
	}
	const advice = "the largest table is that of %q, with %d parents; use fewer parents or states"
	name, parents := nodes[largest].Variable.Name, len(nodes[largest].Parents)
	switch {
	case total > maxPremises:
		return fault.Input("the network has %s premises, and the limit is %s: "+advice, humanize.Comma(total), humanize.Comma(maxPremises), name, parents)
	case bytes > maxBytes:
		return fault.Input("the network's %s premises would take %s, and the limit is %s: "+advice+", or shorter names",
			humanize.Comma(total), humanize.IBytes(uint64(bytes)), humanize.IBytes(maxBytes), name, parents)
	}
	return nil
}

// bytesEach estimates the memory of one premise of a variable's table.
func (words vocabulary) bytesEach(target int, parents []int) int64 {
	const premise, outcome, condition = 400, 24, 50 // each with its share of the two sentences' frames
	w := &words[target]
	size := premise + outcome*len(w.States) + w.nameBytes() + min(mostWorded, len(w.States))*w.longestState()
	for _, p := range parents {
		size += condition + words[p].nameBytes() + words[p].stateBytes()/len(words[p].States)
	}
	return int64(size)
}

func (w *wording) nameBytes() int { return len(w.name[numeric]) + len(w.name[natural]) }

func (w *wording) stateBytes() (total int) {
	for s := range w.States {
		total += len(w.states[numeric][s]) + len(w.states[natural][s])
	}
	return total
}

func (w *wording) longestState() (longest int) {
	for s := range w.States {
		longest = max(longest, len(w.states[numeric][s])+len(w.states[natural][s]))
	}
	return longest
}
