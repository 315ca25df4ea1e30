package verdict

// History is a failure's place among the builds.
type History struct {
	// Builds are those of the subject's job, oldest first.
	Builds []BuildRef `json:"builds"`
	// Failures are the builds of any job that belong to this incident, oldest first.
	Failures []BuildRef `json:"failures,omitempty"`
	// First is the job's first such failure, and LastPass the pass before it.
	LastPass *BuildRef `json:"last_pass,omitempty"`
	First    *BuildRef `json:"first_failure,omitempty"`
	// Recovery is the pass after the job's last such failure.
	Recovery *BuildRef `json:"recovery,omitempty"`
	Counts   Counts    `json:"counts,omitzero"`
	// Trials are the runs of the bot's own presubmit.
	Trials []TrialRun `json:"trials,omitempty"`
	// Bounded says that older builds exist and were not read.
	Bounded bool `json:"bounded,omitempty"`
}

// IsFailingRepeatedly reports whether the subject's job has failed twice or more in this incident, and not passed since.
func (h History) IsFailingRepeatedly() bool { return h.Counts.Since.Failed >= 2 && h.Recovery == nil }

// Counts say how often the subject's job has failed alike, on both sides of its first failure in the incident.
type Counts struct {
	Before Tally `json:"before"`
	Since  Tally `json:"since"`
}

// String gives the counts as in "0 of 23 builds before, 6 of 7 since".
func (c Counts) String() string {
	if c.Before.Ran == 0 {
		return c.Since.builds()
	}
	return c.Before.builds() + " before, " + c.Since.String() + " since"
}

// Total counts both sides together.
func (c Counts) Total() Tally {
	return Tally{c.Before.Failed + c.Since.Failed, c.Before.Ran + c.Since.Ran}
}

// A TrialRun is a trial with its build.
type TrialRun struct {
	BuildRef
	Trial `json:"-"`
}

func (in Incident) history(bounded bool) History {
	h := History{
		Builds:   refs(in.own),
		Failures: refs(in.failures),
		LastPass: ref(in.LastPass),
		Recovery: ref(in.recovery),
		Counts:   Counts{in.before, in.since},
		Bounded:  bounded,
	}
	if len(in.failures) > 0 {
		h.First = ref(&in.start)
	}
	for _, r := range in.trials {
		h.Trials = append(h.Trials, TrialRun{r.BuildRef, *r.Trial})
	}
	return h
}
