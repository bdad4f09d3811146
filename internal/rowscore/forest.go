package rowscore

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/arrowbn/boost"
	"github.com/tablebayes/tablebayes/artifacts"
)

// StoreForest lists a target's trees as a run holds them, with values in place of bins.
func StoreForest(target string, forest *boost.Forest) []artifacts.TreeNode {
	var stored []artifacts.TreeNode
	for t, tree := range forest.Trees {
		for n, node := range tree {
			row := artifacts.TreeNode{
				Target: target, Tree: int32(t), Node: int32(n), Left: int32(node.Left), Value: node.Value, Share: node.Share,
			}
			if node.Left != 0 {
				describeSplit(&row, &forest.Features[node.Feature], &node.Bins)
			}
			stored = append(stored, row)
		}
	}
	return stored
}

func describeSplit(row *artifacts.TreeNode, f *boost.Feature, left *boost.BinSet) {
	row.Variable, row.NullLeft = f.Variable, left.Has(boost.NullBin)
	for i := range f.Cuts {
		if left.Has(uint8(boost.FirstBin + i)) {
			row.Below = &f.Cuts[i]
		}
	}
	for i, category := range f.Categories {
		if left.Has(uint8(boost.FirstBin + 1 + i)) {
			row.Categories = append(row.Categories, category)
		}
	}
}

// loadForest is the inverse of StoreForest, but its features have only the cuts and categories that the splits use.
func loadForest(net *arrowbn.Network, target artifacts.Target, all []artifacts.TreeNode) (*boost.Forest, error) {
	stored := slices.DeleteFunc(slices.Clone(all), func(n artifacts.TreeNode) bool { return n.Target != target.Name })
	features, featureOf, err := featuresOf(net, stored)
	if err != nil {
		return nil, err
	}
	forest := &boost.Forest{Features: features, Intercept: target.Scorer.Intercept}
	for _, row := range stored {
		if row.Node == 0 {
			forest.Trees = append(forest.Trees, nil)
		}
		last := len(forest.Trees) - 1
		if last < 0 || int(row.Tree) != last || int(row.Node) != len(forest.Trees[last]) {
			return nil, errors.New("the nodes are out of order")
		}
		node := boost.Node{Left: int(row.Left), Value: row.Value, Share: row.Share}
		if row.Left != 0 {
			node.Feature = featureOf[row.Variable]
			node.Bins = leftBins(&row, &features[node.Feature])
		}
		forest.Trees[last] = append(forest.Trees[last], node)
	}
	if len(forest.Trees) != target.Scorer.Trees {
		return nil, fmt.Errorf("there are %d, and the manifest has %d", len(forest.Trees), target.Scorer.Trees)
	}
	if i := slices.IndexFunc(forest.Trees, malformed); i >= 0 {
		return nil, fmt.Errorf("tree %d is malformed", i)
	}
	return forest, nil
}

// featuresOf returns the features that some nodes split on, in the network's order, and their indexes by name.
func featuresOf(net *arrowbn.Network, stored []artifacts.TreeNode) ([]boost.Feature, map[string]int, error) {
	byVariable := make([]boost.Feature, len(net.Nodes()))
	for _, row := range stored {
		if row.Left == 0 {
			continue
		}
		variable := net.Index(row.Variable)
		if variable < 0 || net.Nodes()[variable].Variable.Name != row.Variable {
			return nil, nil, fmt.Errorf("there is no variable %q", row.Variable)
		}
		f := &byVariable[variable]
		f.Variable, f.Categorical = row.Variable, net.Nodes()[variable].Variable.Kind == arrowbn.Text
		if f.Categorical {
			f.Categories = append(f.Categories, row.Categories...)
		} else if row.Below != nil {
			f.Cuts = append(f.Cuts, *row.Below)
		}
	}
	var features []boost.Feature
	featureOf := map[string]int{}
	for _, f := range byVariable {
		if f.Variable == "" {
			continue
		}
		slices.Sort(f.Cuts)
		slices.Sort(f.Categories)
		f.Cuts, f.Categories = slices.Clone(slices.Compact(f.Cuts)), slices.Clone(slices.Compact(f.Categories))
		if len(f.Cuts)+len(f.Categories) > boost.MaxValues || slices.ContainsFunc(f.Cuts, notFinite) {
			return nil, nil, fmt.Errorf("the splits on %q have too many values, or one that is not finite", f.Variable)
		}
		featureOf[f.Variable] = len(features)
		features = append(features, f)
	}
	return features, featureOf, nil
}

func leftBins(row *artifacts.TreeNode, f *boost.Feature) (left boost.BinSet) {
	if row.NullLeft {
		left.Add(boost.NullBin)
	}
	if f.Categorical {
		for _, category := range row.Categories {
			left.Add(f.Bin(arrowbn.Value{Text: category}))
		}
	} else if row.Below != nil {
		for bin := f.Bin(arrowbn.Value{Number: *row.Below}) - 1; bin >= boost.FirstBin; bin-- {
			left.Add(bin)
		}
	}
	return left
}

// malformed reports whether the nodes fail to be one tree, within the limits, whose numbers can be used.
func malformed(tree boost.Tree) bool {
	depths := make([]int, len(tree))
	for i, node := range tree {
		orphan := i > 0 && depths[i] == 0
		if orphan || depths[i] > boost.MaxDepth || notFinite(node.Value) || notFinite(node.Share) || node.Share <= 0 {
			return true
		}
		if node.Left == 0 {
			continue
		}
		if node.Left <= i || node.Left+1 >= len(tree) || depths[node.Left]+depths[node.Left+1] > 0 {
			return true
		}
		depths[node.Left], depths[node.Left+1] = depths[i]+1, depths[i]+1
	}
	return len(tree) >= 2*boost.MaxLeaves
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
