package verdict

// NotCompared says that a run was held against no baseline.
type NotCompared struct {
	Message string     `json:"message"`
	Others  []OtherRun `json:"other_baselines,omitempty"`
}

// OtherRun is a run that another Deck has.
type OtherRun struct {
	Deck string `json:"deck"`
	File string `json:"file"`
}
