package bot

// Limits cap what the bot creates, so that a fault cannot flood a repository.
type Limits struct {
	PullsPerRun    int `yaml:"pull_requests_per_run"`
	PullsPerDay    int `yaml:"pull_requests_per_day"`
	CommentsPerRun int `yaml:"comments_per_run"`
	CommentsPerDay int `yaml:"comments_per_day"`
}

// DefaultLimits are far above a bad night's needs.
var DefaultLimits = Limits{PullsPerRun: 3, PullsPerDay: 5, CommentsPerRun: 20, CommentsPerDay: 60}

// A cost counts what the limits count.
type cost struct{ pulls, comments int }

func (c cost) plus(other cost) cost { return cost{c.pulls + other.pulls, c.comments + other.comments} }

func (s step) cost() (c cost) {
	for _, w := range s.writes {
		switch w := w.(type) {
		case closure:
			return cost{} // a revert that should not merge is never kept open by a limit
		case open:
			c.pulls++
		case comment:
			if !w.edits {
				c.comments++
			}
		}
	}
	return c
}

// capped holds back, whole, each step that would pass a limit.
func (s state) capped(steps []step, run cost) []step {
	day := s.today
	for i, st := range steps {
		switch c := st.cost(); {
		case c.pulls > 0 && run.pulls+c.pulls > s.Limits.PullsPerRun:
			steps[i].heldBy = "pull_requests_per_run"
		case c.pulls > 0 && day.pulls+c.pulls > s.Limits.PullsPerDay:
			steps[i].heldBy = "pull_requests_per_day"
		case c.comments > 0 && run.comments+c.comments > s.Limits.CommentsPerRun:
			steps[i].heldBy = "comments_per_run"
		case c.comments > 0 && day.comments+c.comments > s.Limits.CommentsPerDay:
			steps[i].heldBy = "comments_per_day"
		default:
			run, day = run.plus(c), day.plus(c)
		}
	}
	return steps
}
