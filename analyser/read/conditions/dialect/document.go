package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// maxDepth is how deeply objects can nest.
	maxDepth = 64
	// maxHeld is how many conditions can wait in one object for its name.
	maxHeld = 1000
)

// document reads keys and values, whether they nest by indentation (document_indented.go)
// or by brackets (document_inline.go): YAML, JSON, kubectl describe, and Go's and Gomega's notations.
//
//	metadata:
//	  name: heron
//	status:
//	  conditions: [{Type:Degraded Status:True}]
//
// An object with a type and a status is a condition, and belongs to the nearest
// object around it that has a name. Neither needs the document to be whole, or
// its indentation to be right.
type document struct {
	stream  *stream
	stack   []object // the root first
	indent  int      // that of the last line with a key
	message openMessage

	lineState
}

// A lineState is what a document knows of the line that it is reading.
type lineState struct {
	line   plainLine
	lead   string   // the prose before its first field
	about  Resource // what that prose names
	fields int      // how many fields of conditions it has set
}

type object struct {
	record
	key         string
	indent      int  // that of its key or dash
	isItem      bool // it is an element of a YAML list
	isBracketed bool
	hasMetadata bool        // its name came from there, so it is a dump
	restOfLine  int         // the length of the line from its bracket on, while that line is read
	place       Condition   // where and when the condition in its record was printed
	held        []Condition // those inside it, which wait for a name
}

// wantsNext reports whether conditions are waiting for more lines.
func (d *document) wantsNext() bool {
	for i := range d.stack {
		if o := &d.stack[i]; len(o.held) > 0 || statusOf(o.record[statusField]) != "" {
			return true
		}
	}
	return false
}

// flush closes every object.
func (d *document) flush() {
	d.message = openMessage{}
	d.popTo(0)
}

// describedResource returns the resource whose describe is being read, for the table of conditions in it.
func (d *document) describedResource() Resource {
	d.top()
	return d.stack[0].resource()
}

// top returns the innermost object, and opens the root if there is none.
func (d *document) top() *object {
	if len(d.stack) == 0 {
		d.stack = append(d.stack, object{indent: -1})
	}
	return &d.stack[len(d.stack)-1]
}

func (d *document) push(o object) {
	if len(d.stack) == maxDepth {
		d.flush()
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

// set stores a value in the object that it belongs to.
func (d *document) set(k *key, value string) {
	if k == nil {
		return
	}
	d.top()
	for _, p := range k.places {
		depth := len(d.stack) - 1 - len(p.under)
		if depth < 0 || !d.hasPath(depth+1, p.under) {
			continue
		}
		if p.field.isOfCondition() {
			d.setConditionField(depth, p.field, value)
		} else if value != "" {
			d.setResourceField(depth, p, value)
		}
		return
	}
}

// hasPath reports whether the objects from depth on have these keys.
func (d *document) hasPath(depth int, path []string) bool {
	for i, name := range path {
		if d.stack[depth+i].key != name {
			return false
		}
	}
	return true
}

// setConditionField stores a condition's field. Where no dash or bracket separates
// conditions, as in describe, a key that comes again starts the next.
func (d *document) setConditionField(depth int, f field, value string) {
	o := &d.stack[depth]
	isUnseparated := !o.isItem && !o.isBracketed && d.fields == 0
	isRepeated := o.has(f) && f != otherConditionField
	hasStrayType := o.has(typeField) && !o.has(statusField) && f != statusField
	if isRepeated || isUnseparated && hasStrayType {
		d.finishCondition(depth)
	}
	if o.place.Line == 0 || f == statusField {
		o.place = d.stream.complete(Condition{Resource: d.about}, &d.line)
	}
	o.record[f] = value
	d.fields++
	isWhole := o.has(statusField) && o.has(sinceField)
	if f == typeField && isUnseparated && isWhole {
		d.finishCondition(depth) // describe ends each condition with its type
	}
}

// setResourceField stores a field of a resource. A second name or kind starts the next.
func (d *document) setResourceField(depth int, p place, value string) {
	o := &d.stack[depth]
	if p.field == kindField || p.field == nameField {
		inMetadata := len(p.under) > 0
		canStart := p.field == kindField || inMetadata || strings.HasPrefix(lex.SkipSpace(d.line.text), "Name:")
		isRepeated := o.has(p.field) && !o.isBracketed && canStart
		if followsConditions := depth == 0 && len(o.held) > 0; isRepeated || followsConditions {
			kind := o.record[kindField]
			d.close(depth)
			o.record = record{}
			if inMetadata {
				o.record[kindField] = kind
			}
		}
		o.hasMetadata = o.hasMetadata || inMetadata
	}
	o.record[p.field] = cmp.Or(o.record[p.field], value)
}

// finishCondition holds the condition whose fields an object has gathered, and clears them.
func (d *document) finishCondition(depth int) {
	o := &d.stack[depth]
	if c, ok := o.condition(); ok && !d.isInSpec(depth) && !d.isExpectation(c, o.record[sinceField] == "<nil>") {
		c.placeLike(o.place)
		if o.has(observedGenerationField) {
			c.observedGeneration = o.number(observedGenerationField)
		}
		d.hold(depth, c)
	}
	clear(o.record[typeField : observedGenerationField+1])
	o.place = Condition{}
}

// isExpectation reports whether a test only expects c. Only a real condition has a
// transition time, and one with a nil time is a test's own, healthy or not.
func (d *document) isExpectation(c Condition, hasNilTime bool) bool {
	if hasNilTime {
		c.Type = ""
	}
	return c.Since.IsZero() && d.stream.vocabulary.isExpectation(d.lead, c.Type, c.Status, d.stream.isExpected)
}

// isInSpec reports whether an object is part of what is asked of a resource.
func (d *document) isInSpec(depth int) bool {
	for i := range depth + 1 {
		if slices.Contains([]string{"spec", "annotations", "unhealthyconditions", "waitcondition"}, d.stack[i].key) {
			return true
		}
	}
	return false
}

func (d *document) hold(depth int, conditions ...Condition) {
	o := &d.stack[depth]
	o.held = append(o.held, conditions...)
	if len(o.held) > maxHeld {
		d.reportHeld(o)
	}
}

// close reports an object's conditions if it is a resource or the root, and
// otherwise leaves them to the object around it.
func (d *document) close(depth int) {
	o := &d.stack[depth]
	if o.has(feedbackField) && depth > 0 {
		d.addFeedback(o, &d.stack[depth-1])
		return
	}
	if o.hasBegunCondition() {
		d.finishCondition(depth)
	}
	if len(o.held) == 0 {
		return
	}
	if o.key == "statusfeedback" && depth > 0 {
		manifest := &d.stack[depth-1]
		o.record[kindField], o.record[nameField] = manifest.record[feedbackKindField], manifest.record[feedbackNameField]
	}
	hasMoreThanName := o.hasMetadata || o.has(kindField) || o.has(namespaceField)
	if depth == 0 || o.has(nameField) && hasMoreThanName {
		d.reportHeld(o)
		return
	}
	// A bare name will do, unless an object further out has a better one.
	for i := range o.held {
		if c := &o.held[i]; c.Name == "" && c.Kind != FleetCluster {
			c.Kind, c.Name = cmp.Or(o.resource().Kind, c.Kind), o.record[nameField]
			o.fillRelease(c)
		}
	}
	d.hold(depth-1, o.held...)
	o.held = o.held[:0]
}

func (d *document) reportHeld(o *object) {
	r := o.resource()
	for _, c := range o.held {
		// The names in HyperFleet's statuses are those of adapters, not of the cluster.
		if r.Name != "" && (c.Kind != FleetCluster || r.Kind != "") {
			c.Resource = Resource{Kind: c.Kind, Namespace: r.Namespace, Name: r.Name, Created: r.Created}
			isDump := c.Seen.IsZero() && (o.hasMetadata || r.Kind != "")
			c.Closing = c.Closing || isDump
		}
		c.Kind = cmp.Or(r.Kind, c.Kind)
		o.fillRelease(&c)
		if c.Status != "" {
			d.stream.report(c)
		}
	}
	o.held = o.held[:0]
}
