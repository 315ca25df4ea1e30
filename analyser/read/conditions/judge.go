package conditions

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

const (
	// grace is how long any condition may be unhealthy, if later looks at its
	// resource no longer mention it, and the slack in comparing ages.
	grace = 2 * time.Minute
	// defaultStage is for conditions that are not known to be causes or effects.
	defaultStage = 50
	// unknownStage is added for Unknown, which says less than any False.
	unknownStage = 100
)

// Judge returns copies of a build's merged timelines with each observation
// judged, those with [Timeline.News] first. Passing holds the timelines of a
// build that passed, if there is one.
func (k *Knowledge) Judge(timelines, passing []Timeline) []Timeline {
	judged, passed := k.assess(timelines), k.assess(passing)
	for i := range judged {
		compare(&judged[i], passed)
	}
	for i := range judged {
		k.attribute(&judged[i], judged)
	}
	slices.SortStableFunc(judged, func(a, b Timeline) int {
		return slices.Compare(a.sortKey(), b.sortKey())
	})
	return judged
}

// assess returns copies of the timelines, each judged by itself.
func (k *Knowledge) assess(timelines []Timeline) []Timeline {
	assessed := make([]Timeline, len(timelines))
	for n, t := range timelines {
		t = t.clone()
		t.Kind, t.Healthy = k.kindOf(t), nil
		for i := range t.Observations {
			o := &t.Observations[i]
			m := k.meaning(t.Kind, *o)
			o.Final = t.before(len(t.Observations), o.Type) == i
			o.Health, o.Stage = m.health(o.Status), cmp.Or(m.Stage, defaultStage)
			o.Usual, o.SetBy = false, nil // from an earlier judgement
			if o.Health == Unhealthy && t.isStarting(i, m) {
				o.Health = Starting
			}
			if o.Status == "Unknown" {
				o.Stage += unknownStage
			}
		}
		assessed[n] = t
	}
	return assessed
}

// isStarting reports whether the unhealthy observation at i belongs to an ordinary start.
func (t Timeline) isStarting(i int, m Meaning) bool {
	o := t.Observations[i]
	healthy := func(other Observation) bool { return other.Type == o.Type && m.health(other.Status) == Healthy }
	early := m.Early
	if o.Status == "Unknown" {
		early = max(early, grace) // copied conditions are Unknown until their source reports
	}
	switch {
	case o.Final && o.Closing:
		return false
	case early > 0 && slices.ContainsFunc(t.Observations[i+1:], healthy) && !slices.ContainsFunc(t.Observations[:i], healthy):
		return true
	case o.LastAge == nil:
		return false
	}
	isMuchLater := func(other Observation) bool {
		return other.LastAge != nil && *other.LastAge > *o.LastAge+Age(grace)
	}
	if slices.ContainsFunc(t.Observations, isMuchLater) {
		early = max(early, grace)
	}
	return early > 0 && *o.LastAge < Age(early)
}

// compare marks what t shares with the passing build's counterparts, and puts
// the closest of them beside it.
func compare(t *Timeline, passed []Timeline) {
	best := 0
	for _, p := range passed {
		likeness := t.likeness(p)
		if likeness == 0 {
			continue
		}
		// Healthy is shown with t, so it must not carry private text into a public timeline.
		if likeness > best && (t.Private == privacy.Private || p.Private == privacy.Public) {
			best, t.Healthy = likeness, slices.Clone(p.Observations)
		}
		for i, o := range t.Observations {
			t.Observations[i].Usual = o.Usual || slices.ContainsFunc(p.Observations, o.isExcusedBy)
		}
	}
}

// likeness is 0 unless other plays the same part as t, and higher the more of
// their names agree. Hosted clusters get new names in every run.
func (t Timeline) likeness(other Timeline) int {
	if t.Kind != other.Kind || !t.Hosted() && t.Name != other.Name {
		return 0
	}
	n := 0
	for n < min(len(t.Name), len(other.Name)) && t.Name[n] == other.Name[n] {
		n++
	}
	return 1 + n
}

// isExcusedBy reports whether a passing build's observation makes o usual.
func (o Observation) isExcusedBy(passing Observation) bool {
	switch {
	case !o.sameState(passing):
		return false
	case o.Health != Unhealthy, passing.Final && passing.Closing:
		return true
	case o.Final && o.Closing && passing.LastAge != nil:
		return false // what the passing build went through does not excuse ending in it
	case o.LastAge != nil && passing.LastAge != nil:
		return *o.LastAge <= *passing.LastAge*3/2+Age(grace)
	}
	endedUnhealthy := passing.Final && passing.Health == Unhealthy
	return endedUnhealthy && (passing.LastAge != nil || !o.Closing)
}

// attribute names the images behind t's news, unless something at an earlier
// stage of the same cluster failed too and so explains it.
func (k *Knowledge) attribute(t *Timeline, all []Timeline) {
	first := t.firstStage()
	if first == noNews {
		return
	}
	for _, other := range all {
		if t.sameCluster(other) {
			first = min(first, other.firstStage())
		}
	}
	for i, o := range t.Observations {
		if o.isNews() && o.Stage == first && o.Status != "Unknown" {
			t.Observations[i].SetBy = slices.Clone(k.meaning(t.Kind, o).SetBy)
		}
	}
}

// sameCluster reports whether both are parts of one hosted cluster, which go by
// its name or by that and a suffix.
func (t Timeline) sameCluster(other Timeline) bool {
	isUnnamed := t.Name == "" || other.Name == ""
	sharesName := strings.HasPrefix(t.Name+"-", other.Name+"-") || strings.HasPrefix(other.Name+"-", t.Name+"-")
	return t.Hosted() && other.Hosted() && (isUnnamed || sharesName)
}

// noNews is the first stage of a timeline that has no news.
const noNews = 1 << 30

// firstStage returns the lowest stage of t's news, or noNews.
func (t Timeline) firstStage() int {
	if news := t.News(); len(news) > 0 {
		return news[0].Stage
	}
	return noNews
}

// sortKey puts first the timelines with news, then hosted clusters, named resources,
// earlier stages, and those that were unusually unhealthy at some time.
func (t Timeline) sortKey() []int {
	stage := t.firstStage()
	wasUnhealthy := slices.ContainsFunc(t.Observations, func(o Observation) bool { return o.Health == Unhealthy && !o.Usual })
	return []int{firstIf(stage != noNews), firstIf(t.Hosted()), firstIf(t.Name != ""), stage, firstIf(wasUnhealthy)}
}

func firstIf(isFirst bool) int {
	if isFirst {
		return 0
	}
	return 1
}
