package artifacts

import (
	"context"
	"io"
)

// A Target is an outcome that was declared when the model was built.
type Target struct {
	// Name is what people call it: by default, its condition.
	Name      string `json:"name"`
	Condition string `json:"condition"`
	// Columns are the variables that the condition names.
	Columns []string `json:"columns"`
	// Evidence lists the variables that may bear on its score.
	Evidence []string `json:"evidence"`
	// Tied lists the variables that are no evidence because they restate the target's own.
	Tied []string `json:"tied,omitempty"`
	// Scorer is nil where the rows were too few for one, so that the network gives every score.
	Scorer *TargetScorer `json:"scorer,omitempty"`
}

// A TargetScorer describes a target's trees. A row's score is
//
//	logistic((1 − NetworkShare) × (Intercept + Σ leaves) + NetworkShare × the network's log-odds)
type TargetScorer struct {
	Trees        int     `json:"trees"`
	Intercept    float64 `json:"intercept"`
	NetworkShare float64 `json:"network_share"`
	// Rows is how many rows the trees learned from, and TableRows how many the table then had.
	Rows      int64 `json:"rows"`
	TableRows int64 `json:"table_rows"`
}

// A TargetCard grades a target's scores on held-out rows, which took no part in any choice.
type TargetCard struct {
	Name        string `json:"name"`
	HeldOutRows int64  `json:"held_out_rows"`
	// Rate is the share of them that meet the target.
	Rate float64 `json:"rate"`
	// LogLoss is the scores' own. It stands beside that of the network alone, and of the training rows' rate.
	LogLoss         float64 `json:"log_loss"`
	NetworkLogLoss  float64 `json:"network_log_loss"`
	BaselineLogLoss float64 `json:"baseline_log_loss"`
	// AUC is nil if all the rows meet the target, or none does.
	AUC         *float64          `json:"auc"`
	Calibration []CalibrationBand `json:"calibration"`
	// Suspects are the columns that predict the target so well that they may be known only after it.
	Suspects []Suspect `json:"suspects,omitempty"`
}

// A Suspect is a column, with the AUC that it reaches alone.
type Suspect struct {
	Column string  `json:"column"`
	AUC    float64 `json:"auc"`
}

// A TreeNode is a split or a leaf in a target's trees. Nodes are stored in order, and count from 0 in each tree.
type TreeNode struct {
	// Target is the target's name.
	Target string `parquet:"target,dict"`
	Tree   int32  `parquet:"tree"`
	Node   int32  `parquet:"node"`
	// Variable is empty in a leaf.
	Variable string `parquet:"variable,optional,dict"`
	// A number goes left if it is less than Below, and a category if Categories lists it.
	Below      *float64 `parquet:"below"`
	Categories []string `parquet:"categories,list"`
	NullLeft   bool     `parquet:"null_left"`
	// Left is the number of the left child, which the right one follows. It is 0 in a leaf.
	Left int32 `parquet:"left"`
	// Value is what a leaf adds to the log-odds, and Share is the part of the training rows that reached the node.
	Value float64 `parquet:"value"`
	Share float64 `parquet:"share"`
}

// WriteTrees writes the targets' trees, if there are any.
func (d *Draft) WriteTrees(ctx context.Context, nodes []TreeNode) error {
	if len(nodes) == 0 {
		return nil
	}
	return d.file(ctx, treesFile, func(w io.Writer) error { return writeSlice(w, nodes) })
}

// Trees reads the targets' trees. It returns nil if the run has none.
func (r *Run) Trees() ([]TreeNode, error) { return readFile[TreeNode](r, treesFile) }
