package conditions

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// MaxObservations is how many observations are kept of one resource. Past it,
// the oldest repeat of a flapping condition goes first.
const MaxObservations = 200

// Merge returns one timeline per resource, from those of a build's files, best
// source first. An event that several files repeat counts once, at its best source.
// Private timelines merge only with each other. Merging again changes nothing.
func Merge(timelines []Timeline) []Timeline {
	for {
		merged := mergeOnce(timelines)
		if len(merged) == len(timelines) {
			return merged
		}
		timelines = merged // what a timeline gained may show it to be a copy of another
	}
}

func mergeOnce(timelines []Timeline) []Timeline {
	var merged []Timeline
	byName := map[string][]int{}
	var unnamed []Timeline
	for _, t := range timelines {
		if t.Name == "" {
			unnamed = append(unnamed, t)
		} else if n := slices.IndexFunc(byName[t.Name], func(i int) bool { return merged[i].compatible(t) }); n >= 0 {
			merged[byName[t.Name][n]].absorb(t)
		} else {
			byName[t.Name] = append(byName[t.Name], len(merged))
			merged = append(merged, t.clone())
		}
	}
	// A log's tail, quoted in the console or in JUnit, has often lost the name.
	events := eventsOf(merged)
	for _, t := range unnamed {
		t.Observations = t.mergeKnownEvents(events, merged)
		if len(t.Observations) == 0 {
			continue
		}
		if i := slices.IndexFunc(merged, t.isCopyOf); i >= 0 {
			merged[i].absorb(t)
		} else {
			merged = append(merged, t.clone())
		}
	}
	for i := range merged {
		merged[i].fillAges()
	}
	return merged
}

func (t Timeline) clone() Timeline {
	t.Observations = slices.Clone(t.Observations)
	return t
}

// compatible reports whether nothing but their names tells two timelines apart.
func (t Timeline) compatible(other Timeline) bool {
	return t.Private == other.Private && agree(t.Kind, other.Kind) && agree(t.Namespace, other.Namespace)
}

// agree reports whether two values are the same, or one is not known.
func agree(a, b string) bool { return a == b || a == "" || b == "" }

// An event is a condition's transition, to the second.
type event struct {
	conditionType, status, reason string
	second                        int64
}

func (o Observation) event() event { return event{o.Type, o.Status, o.Reason, o.Time.Unix()} }

// eventsOf returns the index of the first timeline that has each event.
func eventsOf(timelines []Timeline) map[event]int {
	events := map[event]int{}
	for i, t := range slices.Backward(timelines) {
		for _, o := range t.Observations {
			if !o.Time.IsZero() {
				events[o.event()] = i
			}
		}
	}
	return events
}

// mergeKnownEvents gives each of the unnamed t's observations to the timeline that has the
// same event, and returns the rest.
func (t Timeline) mergeKnownEvents(events map[event]int, timelines []Timeline) []Observation {
	return slices.DeleteFunc(slices.Clone(t.Observations), func(o Observation) bool {
		i, ok := events[o.event()]
		if !ok || !t.compatible(timelines[i]) {
			return false
		}
		known := timelines[i].Observations
		n := slices.IndexFunc(known, func(k Observation) bool { return k.event() == o.event() })
		if n >= 0 {
			known[n].extend(o)
		}
		return n >= 0
	})
}

// isCopyOf reports whether the unnamed t says nothing that source does not.
func (t Timeline) isCopyOf(source Timeline) bool {
	return t.compatible(source) && !slices.ContainsFunc(t.Observations, func(o Observation) bool {
		return !slices.ContainsFunc(source.Observations, func(s Observation) bool {
			isUntimedCopy := o.Time.IsZero() && s.Message == o.Message
			return s.sameState(o) && (s.covers(&o) || isUntimedCopy)
		})
	})
}

// absorb adds what a lesser source knows of the same resource.
func (t *Timeline) absorb(other Timeline) {
	t.Kind, t.Namespace = cmp.Or(t.Kind, other.Kind), cmp.Or(t.Namespace, other.Namespace)
	t.Created, t.Release = cmp.Or(t.Created, other.Created), cmp.Or(t.Release, other.Release)
	known := slices.Clone(t.Observations)
	for _, o := range other.Observations {
		// With no time to go by, a known state is a copy unless it was seen for longer.
		isOriginal := func(k Observation) bool {
			isAsLong := o.LastAge == nil || k.LastAge != nil && *o.LastAge < *k.LastAge+Age(time.Second)
			return k.sameState(o) && isAsLong
		}
		if !o.Time.IsZero() || !slices.ContainsFunc(known, isOriginal) {
			t.add(o)
		}
	}
}

// add puts o in its place in time, or counts it as a repeat. It reports whether
// that pushed another observation out.
func (t *Timeline) add(o Observation) (dropped bool) {
	for i := range slices.Backward(t.Observations) {
		if known := &t.Observations[i]; known.Type == o.Type && known.covers(&o) && known.sameState(o) {
			known.extend(o)
			return false
		}
	}
	// Each string may be a piece of a line, and would keep all of that in memory.
	o.Type = strings.Clone(o.Type)
	o.Reason, o.Message = strings.Clone(o.Reason), strings.Clone(o.Message)
	at := t.place(o)
	if previous := t.before(at, o.Type); previous >= 0 && t.Observations[previous].sameState(o) {
		if known := &t.Observations[previous]; known.Message == o.Message || known.Message == "" || o.Message == "" {
			known.extend(o)
			return false
		}
		// Of a state whose message keeps changing, the first and the latest are enough.
		if first := t.before(previous, o.Type); first >= 0 && t.Observations[first].sameState(o) {
			t.Observations[first].extend(t.Observations[previous])
			t.Observations = slices.Delete(t.Observations, previous, previous+1)
			at--
		}
	}
	t.Observations = slices.Insert(t.Observations, at, o)
	if len(t.Observations) <= MaxObservations {
		return false
	}
	spare := t.leastNeeded()
	t.Observations = slices.Delete(t.Observations, spare, spare+1)
	return true
}

// place returns the index at which o belongs.
func (t *Timeline) place(o Observation) int {
	at := len(t.Observations)
	for i := at - 1; i >= 0; i-- {
		known := &t.Observations[i]
		order, ok := known.order(&o)
		// With no clock in common, another file's closing look is the later one.
		closesLater := known.Closing && !o.Closing && known.Path != o.Path
		switch {
		case order > 0, !ok && known.Type == o.Type && closesLater:
			at = i
		case ok, known.Type == o.Type:
			return at
		}
	}
	return at
}

// before returns the index of the last observation of a type before end, or -1.
func (t *Timeline) before(end int, conditionType string) int {
	i := end - 1
	for i >= 0 && t.Observations[i].Type != conditionType {
		i--
	}
	return i
}

// leastNeeded returns the oldest observation whose state is also seen both before
// and after it or, failing that, the oldest that is not its type's last.
func (t *Timeline) leastNeeded() int {
	spare := -1
	for i, o := range t.Observations {
		if slices.ContainsFunc(t.Observations[:i], o.sameState) && slices.ContainsFunc(t.Observations[i+1:], o.sameState) {
			return i
		}
		if spare < 0 && t.before(len(t.Observations), o.Type) > i {
			spare = i
		}
	}
	return max(spare, 0)
}

// fillAges works out the ages that follow from times.
func (t *Timeline) fillAges() {
	age := func(at time.Time, known *Age) *Age {
		if t.Created.IsZero() || at.IsZero() || at.Before(t.Created.Add(-grace)) {
			return known
		}
		return new(Age(max(0, at.Sub(t.Created)).Round(time.Second)))
	}
	for i := range t.Observations {
		o := &t.Observations[i]
		o.Age, o.LastAge = age(o.Time, o.Age), age(o.LastSeen, o.LastAge)
	}
}

// sameState reports whether both give one condition the same status, for the
// same reason as far as they say.
func (o Observation) sameState(other Observation) bool {
	return o.Type == other.Type && o.Status == other.Status && agree(o.Reason, other.Reason)
}

// order compares when o and other began, if they are on the same clock.
func (o *Observation) order(other *Observation) (order int, ok bool) {
	haveAges := o.Age != nil && other.Age != nil
	switch {
	case !o.Time.IsZero() && !other.Time.IsZero():
		return o.Time.Compare(other.Time), true
	case o.Time.IsZero() && other.Time.IsZero() && haveAges:
		return cmp.Compare(*o.Age, *other.Age), true
	}
	return 0, false
}

// covers reports whether other began while o was known to hold. Sources differ in
// the precision of their times.
func (o *Observation) covers(other *Observation) bool {
	order, ok := o.order(other)
	switch {
	case !ok:
		return false
	case o.Time.IsZero():
		return order <= 0 && *other.Age <= *cmp.Or(o.LastAge, o.Age)
	}
	beganMeanwhile := order < 0 && other.Time.Before(o.LastSeen)
	return o.Time.Unix() == other.Time.Unix() || beganMeanwhile && o.Message == other.Message
}

// extend records that o's state was seen again.
func (o *Observation) extend(again Observation) {
	if o.Reason != again.Reason || o.Message != again.Message {
		again.Reason, again.Message = strings.Clone(again.Reason), strings.Clone(again.Message)
	}
	o.Reason, o.Message = cmp.Or(o.Reason, again.Reason), cmp.Or(o.Message, again.Message)
	o.Closing = o.Closing || again.Closing
	if again.LastSeen.After(o.LastSeen) {
		if again.Message != "" && again.Message != o.Message && o.Time.Equal(again.Time) {
			o.Message = again.Message
			o.Path, o.Line = again.Path, again.Line
		}
		o.LastSeen = again.LastSeen
	}
	if again.LastAge != nil && (o.LastAge == nil || *again.LastAge > *o.LastAge) {
		o.LastAge = again.LastAge
	}
}
