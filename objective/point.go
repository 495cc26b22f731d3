package objective

// Point is one measured configuration.
//
// Under [StopBudget], every run took Steps steps, and Reached is the share that ended
// below the target. Under [StopFirstHit], Steps, SFO and FinalLoss are means over the
// runs that reached it, and are zero if none did.
type Point struct {
	Config
	Runs      int        `json:"runs"`
	Reached   float64    `json:"reached"`
	ReachedCI [2]float64 `json:"reached_ci,omitzero"` // its 95% confidence interval
	Steps     float64    `json:"steps"`
	SFO       float64    `json:"sfo"` // gradient evaluations
	// SFOCI is the 95% confidence interval of SFO. A budget, or one run, gives it no width.
	SFOCI [2]float64 `json:"sfo_ci"`
	// FinalLoss is the mean loss at the last step, of the first few runs. It is zero if none was measured.
	FinalLoss  float64 `json:"final_loss,omitzero"`
	Diverged   int     `json:"diverged,omitempty"`
	OutOfSteps int     `json:"out_of_steps,omitempty"`
	// Seconds is the mean time of the runs that reached the target, if they were timed.
	Seconds float64 `json:"seconds,omitempty"`
	// Command measures the point again, if it is an answer's best or knee.
	Command string `json:"command,omitempty"`
}
