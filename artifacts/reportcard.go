package artifacts

// A ReportCard says how well a model did on rows that it had not seen.
type ReportCard struct {
	TrainRows   int64 `json:"train_rows"`
	HeldOutRows int64 `json:"held_out_rows"`
	// LogLoss is the network's mean -ln P(row), and BaselineLogLoss that of independent columns.
	LogLoss         float64 `json:"log_loss"`
	BaselineLogLoss float64 `json:"baseline_log_loss"`
	// Gain is the share of the baseline's loss that the network removes.
	Gain        float64           `json:"gain"`
	Variables   []VariableCard    `json:"variables"`
	Questions   QuestionCard      `json:"questions"`
	Calibration []CalibrationBand `json:"calibration"`
	// NetworkWeight is the m under which the questions and the calibration were graded.
	NetworkWeight float64 `json:"network_weight"`
	// Targets grades the scores of the declared outcomes.
	Targets []TargetCard `json:"targets,omitempty"`
}

// A VariableCard is one variable's part of the log-loss.
type VariableCard struct {
	Name            string  `json:"name"`
	LogLoss         float64 `json:"log_loss"`
	BaselineLogLoss float64 `json:"baseline_log_loss"`
	Gain            float64 `json:"gain"`
}

// A QuestionCard grades the best estimate, the network alone and counting alone on random questions.
type QuestionCard struct {
	// The errors are mean absolute differences from the held-out frequency, over the Count questions that
	// 20 or more held-out rows match, or over all if there are none such.
	Count         int     `json:"count"`
	Error         float64 `json:"error"`
	NetworkError  float64 `json:"network_error"`
	CountingError float64 `json:"counting_error"`
	// The Brier scores are mean squared errors on the matching held-out rows, over all the questions Asked.
	Asked         int     `json:"asked"`
	Brier         float64 `json:"brier"`
	NetworkBrier  float64 `json:"network_brier"`
	CountingBrier float64 `json:"counting_brier"`
}

// A CalibrationBand compares the mean of some similar predictions with how often they came true.
type CalibrationBand struct {
	Predicted float64 `json:"predicted"`
	Observed  float64 `json:"observed"`
	Count     int64   `json:"count"`
}
