package dialect

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// maxDepth is how deeply objects can nest.
	maxDepth = 64
	// maxHeld is how many conditions can wait in one object for its name.
	maxHeld = 1000
)

// A document gathers the keys and values of YAML, JSON, describe and Go's
// notations into objects. An object with a type and a status is a condition, and
// belongs to the nearest object around it that has a name. Neither needs the
// document to be whole, or its indentation to be right.
type document struct {
	voice   *voice
	stack   []object // the root first
	line    line     // the one being read
	lead    string   // the prose before the first field of that line
	about   Resource // what that prose names
	fields  int      // how many fields that line has set
	indent  int      // that of the last line with a key
	message spill
}

type object struct {
	record
	key       string
	indent    int  // that of its key or dash
	item      bool // it is an element of a YAML list
	bracketed bool
	opened    int  // the length that the line had left at that bracket, while on that line
	dumped    bool // its name came from metadata
	pending   Sighting
	held      []Sighting
}

func (d *document) top() *object {
	if len(d.stack) == 0 {
		d.stack = append(d.stack, object{indent: -1})
	}
	return &d.stack[len(d.stack)-1]
}

// holding reports whether conditions are waiting for more lines.
func (d *document) holding() bool {
	for i := range d.stack {
		if o := &d.stack[i]; len(o.held) > 0 || o.record[statusField] != "" && statusOf(o.record[statusField]) != "" {
			return true
		}
	}
	return false
}

func (d *document) push(o object) {
	if len(d.stack) == maxDepth {
		d.end()
	}
	d.top()
	d.stack = append(d.stack, o)
}

// popTo closes objects until depth are left.
func (d *document) popTo(depth int) {
	for len(d.stack) > depth {
		d.close(len(d.stack) - 1)
		d.stack = d.stack[:len(d.stack)-1]
	}
}

// end closes every object.
func (d *document) end() {
	d.message = spill{}
	d.popTo(0)
}

// set stores a value in the object that it belongs to.
func (d *document) set(k *key, value string) {
	if d.top(); k == nil {
		return
	}
	for _, p := range k.places {
		owner := len(d.stack) - 1 - len(p.under)
		if owner < 0 || !d.isUnder(p.under) {
			continue
		}
		if p.field.ofCondition() {
			d.setCondition(owner, p.field, value)
		} else if value != "" {
			d.setResource(owner, p, value)
		}
		return
	}
}

func (d *document) isUnder(path []string) bool {
	return slices.EqualFunc(d.stack[len(d.stack)-len(path):], path, func(o object, name string) bool { return o.key == name })
}

// setCondition stores a condition's field. Where nothing separates conditions, a
// key that comes again starts the next.
func (d *document) setCondition(at int, f field, value string) {
	o := &d.stack[at]
	unframed := !o.item && !o.bracketed && d.fields == 0
	strayType := unframed && o.record[typeField] != "" && o.record[statusField] == "" && f != statusField
	if o.record[f] != "" && f != otherConditionField || strayType {
		d.finish(at)
	}
	if o.pending.Line == 0 || f == statusField {
		o.pending = d.voice.sight(Sighting{Resource: d.about}, d.line)
	}
	o.record[f] = value
	d.fields++
	if f == typeField && unframed && o.record[statusField] != "" && o.record[sinceField] != "" {
		d.finish(at) // describe ends each condition with its type
	}
}

// setResource stores a field of a resource. A second name or kind starts the next.
func (d *document) setResource(at int, p place, value string) {
	o := &d.stack[at]
	if p.field == kindField || p.field == nameField {
		again := o.record[p.field] != "" && !o.bracketed && (p.field == kindField || len(p.under) > 0 || strings.HasPrefix(skipSpace(d.line.text), "Name:"))
		if again || at == 0 && len(o.held) > 0 {
			kind := o.record[kindField]
			d.close(at)
			if o.record = (record{}); len(p.under) > 0 {
				o.record[kindField] = kind
			}
		}
		o.dumped = o.dumped || len(p.under) > 0
	}
	o.record[p.field] = cmp.Or(o.record[p.field], value)
}

// finish holds the condition whose fields an object has gathered, and clears them.
func (d *document) finish(at int) {
	o := &d.stack[at]
	if s, ok := o.condition(); ok && !d.specified(at) && (!s.Since.IsZero() || !d.voice.vocabulary.wished(d.lead, s, d.voice.wishFrom > 0)) {
		o.pending.Release = s.Release
		s.Resource, s.Line, s.Seen, s.Waited, s.Closing = o.pending.Resource, o.pending.Line, o.pending.Seen, o.pending.Waited, o.pending.Closing
		d.hold(at, s)
	}
	clear(o.record[typeField : otherConditionField+1])
	o.pending = Sighting{}
}

// specified reports whether an object is part of what is asked of a resource.
func (d *document) specified(at int) bool {
	return slices.ContainsFunc(d.stack[:at+1], func(o object) bool {
		return slices.Contains([]string{"spec", "annotations", "unhealthyconditions", "waitcondition"}, o.key)
	})
}

func (d *document) hold(at int, sightings ...Sighting) {
	o := &d.stack[at]
	if o.held = append(o.held, sightings...); len(o.held) > maxHeld {
		d.report(o)
	}
}

// close reports an object's conditions if it is a resource or the root, and
// otherwise leaves them to the object around it.
func (d *document) close(at int) {
	o := &d.stack[at]
	if o.record[feedbackField] != "" && at > 0 {
		d.feedback(o, &d.stack[at-1])
		return
	}
	if o.begun() {
		d.finish(at)
	}
	if len(o.held) == 0 {
		return
	}
	if o.key == "statusfeedback" && at > 0 {
		o.record[kindField], o.record[nameField] = d.stack[at-1].record[feedbackKindField], d.stack[at-1].record[feedbackNameField]
	}
	identified := o.record[nameField] != "" && (o.dumped || o.record[kindField] != "" || o.record[namespaceField] != "")
	if identified || at == 0 {
		d.report(o)
		return
	}
	for i := range o.held {
		if s := &o.held[i]; s.Name == "" && s.Kind != FleetCluster {
			s.Kind, s.Name, s.Release = cmp.Or(o.resource().Kind, s.Kind), o.record[nameField], o.releaseFor(*s)
		}
	}
	d.hold(at-1, o.held...)
	o.held = o.held[:0]
}

func (d *document) report(o *object) {
	r := o.resource()
	for _, s := range o.held {
		if r.Name != "" && (s.Kind != FleetCluster || r.Kind != "") {
			s.Namespace, s.Name, s.Created = r.Namespace, r.Name, r.Created
			s.Closing = s.Closing || s.Seen.IsZero() && (o.dumped || r.Kind != "")
		}
		if s.Kind, s.Release = cmp.Or(r.Kind, s.Kind), o.releaseFor(s); s.Status != "" {
			d.voice.report(s)
		}
	}
	o.held = o.held[:0]
}

// releaseFor returns the object's release, as far as the condition s has seen it.
func (o *object) releaseFor(s Sighting) Release {
	if o.record[imageField] == "" {
		return s.Release
	}
	release := o.resource().Release
	release.ObservedGeneration = s.Release.ObservedGeneration
	return release
}
