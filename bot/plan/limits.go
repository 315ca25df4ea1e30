package plan

import "slices"

// Limits cap what the bot creates, so that a fault cannot flood a repository.
type Limits struct {
	PullsPerRun    int `yaml:"pull_requests_per_run"`
	PullsPerDay    int `yaml:"pull_requests_per_day"`
	CommentsPerRun int `yaml:"comments_per_run"`
	CommentsPerDay int `yaml:"comments_per_day"`
	// Anyone who opens a pull request can cause these, so they do not count as comments.
	AuthorRepliesPerDay     int `yaml:"author_replies_per_day"`
	PresubmitCommentsPerDay int `yaml:"presubmit_comments_per_day"`

	TicketsPerDay int `yaml:"tickets_per_day"`
	ThreadsPerDay int `yaml:"threads_per_day"`

	InvestigationsPerRun int `yaml:"investigations_per_run"`
}

// DefaultLimits are far above a bad night's needs.
var DefaultLimits = Limits{
	PullsPerRun: 3, PullsPerDay: 5,
	CommentsPerRun: 20, CommentsPerDay: 60,
	AuthorRepliesPerDay: 15, PresubmitCommentsPerDay: 20,
	TicketsPerDay: 5, ThreadsPerDay: 10,
	InvestigationsPerRun: 3,
}

// A budget is one kind of thing that the limits count.
type budget int

const (
	pullBudget budget = iota
	commentBudget
	authorReplyBudget
	presubmitCommentBudget
	experimentRunBudget
	ticketBudget
	threadBudget
	budgetCount
)

// budgetOf returns the budget that a new text of that kind is charged to.
func budgetOf(kind TextKind) budget {
	switch kind {
	case RevertDescription, ExperimentDescription:
		return pullBudget
	case AuthorReply:
		return authorReplyBudget
	case PresubmitComment:
		return presubmitCommentBudget
	case ExperimentRequest:
		return experimentRunBudget
	case TicketDescription:
		return ticketBudget
	case ThreadMessage:
		return threadBudget
	}
	return commentBudget
}

// A Cost is an amount of each budget.
type Cost [budgetCount]int

// Add counts one new text of that kind.
func (c *Cost) Add(kind TextKind) { c[budgetOf(kind)]++ }

func (c Cost) plus(other Cost) Cost {
	for b := range c {
		c[b] += other[b]
	}
	return c
}

func (s Step) cost() Cost {
	var total Cost
	for _, w := range s.Writes {
		switch w := w.(type) {
		case ClosePull:
			return Cost{} // a limit never keeps open what should not merge
		case CreatePull:
			total.Add(w.marker.Kind)
		case CreateTicket:
			total.Add(TicketDescription)
		case StartThread:
			total.Add(ThreadMessage)
		case PostComment:
			if !w.edits {
				total.Add(w.Marker.Kind)
			}
		}
	}
	return total
}

// limitPassedBy returns the name of a limit that the step would pass, or "".
func (s State) limitPassedBy(st Step, thisRun, today Cost) string {
	needs := st.cost()
	if st.preparesRun {
		needs[experimentRunBudget]++
	}
	for _, limit := range []struct {
		name   string
		budget budget
		spent  Cost
		max    int
	}{
		{"experiments", experimentRunBudget, today, s.Experiments},
		{"pull_requests_per_run", pullBudget, thisRun, s.Limits.PullsPerRun},
		{"pull_requests_per_day", pullBudget, today, s.Limits.PullsPerDay},
		{"comments_per_run", commentBudget, thisRun, s.Limits.CommentsPerRun},
		{"comments_per_day", commentBudget, today, s.Limits.CommentsPerDay},
		{"author_replies_per_day", authorReplyBudget, today, s.Limits.AuthorRepliesPerDay},
		{"presubmit_comments_per_day", presubmitCommentBudget, today, s.Limits.PresubmitCommentsPerDay},
		{"tickets_per_day", ticketBudget, today, s.Limits.TicketsPerDay},
		{"threads_per_day", threadBudget, today, s.Limits.ThreadsPerDay},
	} {
		if need := needs[limit.budget]; need > 0 && limit.spent[limit.budget]+need > limit.max {
			return limit.name
		}
	}
	return ""
}

// withinLimits marks each step that would pass a limit as held, given what this run has spent.
func (s State) withinLimits(steps []Step, thisRun Cost) []Step {
	steps = slices.Clone(steps)
	today := s.SpentToday
	for i, st := range steps {
		steps[i].HeldBy = s.limitPassedBy(st, thisRun, today)
		if steps[i].HeldBy == "" {
			thisRun = thisRun.plus(st.cost())
			today = today.plus(st.cost())
		}
	}
	return steps
}
