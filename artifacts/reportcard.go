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
}

// A VariableCard is one variable's part of the log-loss.
type VariableCard struct {
	Name            string  `json:"name"`
	LogLoss         float64 `json:"log_loss"`
	BaselineLogLoss float64 `json:"baseline_log_loss"`
	Gain            float64 `json:"gain"`
}

// A QuestionCard gives mean absolute errors on random questions, against the held-out frequency.
type QuestionCard struct {
	Count         int     `json:"count"`
	Error         float64 `json:"error"`
	NetworkError  float64 `json:"network_error"`
	CountingError float64 `json:"counting_error"`
}

// A CalibrationBand compares the mean of some similar predictions with how often they came true.
type CalibrationBand struct {
	Predicted float64 `json:"predicted"`
	Observed  float64 `json:"observed"`
	Count     int64   `json:"count"`
}
