package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// table reads tables by their headings. In a wide table a row is a resource and some
// columns are condition types; in a long one a row is a condition:
//
//	NAME    SUSPENDED   READY   MESSAGE        | type     | status | reason |
//	cart    False       True    installed      | Degraded | True   | NoPods |
type table struct {
	stream *stream
	header header
	misses int // lines since the last row
}

type header struct {
	columns []column
	kind    string
	types   int // how many columns are condition types
	isLong  bool
	hasBars bool
}

type column struct {
	start         int
	field         field
	conditionType string
	holdsStatus   bool
}

// headings gives the meaning of columns that are not condition types.
var headings = map[string]field{
	"name": nameField, "namespace": namespaceField, "kind": kindField,
	"type": typeField, "condition": typeField, "status": statusField, "reason": reasonField, "message": messageField,
	"lasttransitiontime": sinceField, "firstoccurrence": sinceField,
	"observedtime": seenField, "lastoccurrence": seenField, "time": seenField, "timestamp": seenField,
}

var (
	// abbreviations are the columns that are not named exactly as their type.
	abbreviations = map[string]string{"autoscaling": "AutoscalingEnabled", "autorepair": "AutorepairEnabled"}
	// switches are the columns of True and False that are no conditions.
	switches = map[string]bool{"suspended": true, "suspend": true, "paused": true}
)

// statusCells finds a status at the start of any column but the first.
var statusCells = logs.NewPrefilter([]string{"  True", "  False", "  Unknown", "\tTrue", "\tFalse", "\tUnknown"})

// kindsByHeading tells a wide table's kind by the first of these that it has.
var kindsByHeading = []struct{ heading, kind string }{
	{"KUBECONFIG", "HostedCluster"}, {"AUTOREPAIR", "NodePool"}, {"MACHINECOUNT", "MachineConfigPool"},
	{"SINCE STATUS", "ClusterVersion"}, {"DEGRADED SINCE", clusterOperator}, {"FAILING SINCE", clusterOperator},
}

func (d *table) wantsNext() bool { return len(d.header.columns) > 0 && d.misses == 0 }
func (d *table) flush()          {}

func (d *table) read(l *plainLine) bool {
	if len(l.trimmed) > maxRow || l.trimmed == "" {
		return false
	}
	if !l.hasStatus && d.readHeader(l.text) {
		return true
	}
	h := d.header
	if isRule := strings.Trim(l.trimmed, "-|:+ \t") == "" && l.trimmed != "---"; isRule && len(h.columns) > 0 {
		return true
	}
	if len(h.columns) == 0 && l.hasStatus {
		h = d.impliedHeader(l.trimmed)
	}
	if len(h.columns) == 0 {
		return false
	}
	found := d.conditionsIn(h, l.text)
	if len(found) == 0 {
		d.countMiss()
		return false
	}
	d.misses = 0
	for _, c := range found {
		d.stream.emit(c, l)
	}
	return true
}

// countMiss forgets the header once the table must have ended. The rows of a wide
// one can be far apart, as with kubectl get --watch.
func (d *table) countMiss() {
	d.misses++
	limit := maxProse
	if d.header.isLong && d.header.hasBars {
		limit = 2 * nearby
	} else if d.header.isLong {
		limit = 0
	}
	if d.misses > limit {
		d.header = header{}
	}
}

// readHeader reports whether text is the header of a table with conditions. That of any other ends the table above.
func (d *table) readHeader(text string) bool {
	text = strings.TrimPrefix(text, "`")
	mayBeHeader := strings.Contains(text, "|") || lookUp(headings, lex.Letters(lex.SkipSpace(text))) != noField
	if !mayBeHeader || strings.Contains(text, ": ") {
		return false
	}
	h := d.parseHeader(text)
	if len(h.columns) > 0 || lex.HasAnyPrefix(lex.SkipSpace(text), "NAME  ", "NAMESPACE  ") {
		d.header, d.misses = h, 0
	}
	return len(h.columns) > 0
}

// parseHeader returns a header with no columns unless it has conditions under it.
func (d *table) parseHeader(text string) header {
	h, fields := header{hasBars: hasBars(text)}, []field{}
	for _, c := range splitRow(text, lex.ContainsAny(lex.SkipSpace(text), "  ", "\t")) {
		name, _, _ := strings.Cut(c.text, " (")
		name = strings.TrimPrefix(strings.TrimPrefix(name, "condition_"), "condition.") // as a query flattens them
		col := column{start: c.start, field: lookUp(headings, name)}
		col.conditionType = cmp.Or(lookUp(abbreviations, name), lookUp(d.stream.vocabulary.types, name))
		col.holdsStatus = col.conditionType != "" || lookUp(switches, name)
		if col.conditionType != "" {
			h.types++
		}
		h.columns, fields = append(h.columns, col), append(fields, col.field)
	}
	words := strings.Join(strings.Fields(text), " ")
	for _, k := range kindsByHeading {
		if h.kind == "" && strings.Contains(words, k.heading) {
			h.kind = k.kind
		}
	}
	h.isLong = slices.Contains(fields, typeField) && slices.Contains(fields, statusField)
	if h.isLong {
		h.columns[slices.Index(fields, statusField)].holdsStatus = true
		return h
	}
	namesRows := slices.Contains(fields, nameField) || slices.Contains(fields, seenField)
	if isProse := !h.hasBars && strings.ToUpper(text) != text; isProse || !namesRows || h.types == 0 {
		return header{}
	}
	return h
}

// impliedHeaders are the headers of well-known rows, for when grep has removed the real one.
var impliedHeaders = []struct {
	row    *regexp.Regexp
	header string
}{
	{regexp.MustCompile(`^[a-z]\S*\s+[a-z]\S*\s+(?:\d\S*\s+)*\S+-admin-kubeconfig\s+(?:Partial|Completed)\s`), "NAMESPACE NAME VERSION CP KUBECONFIG PROGRESS AVAILABLE PROGRESSING MESSAGE"},
	{regexp.MustCompile(`^(?:\S+\s+){1,4}(?:Partial|Completed)(?:\s+(?:True|False|Unknown)){2}`), "NAME VERSION CP KUBECONFIG PROGRESS AVAILABLE PROGRESSING MESSAGE"},
	{regexp.MustCompile(`^\S+\s+\d\.\d\S*(?:\s+(?:True|False|Unknown)){3}\s+\d`), "NAME VERSION AVAILABLE PROGRESSING DEGRADED SINCE MESSAGE"},
	{regexp.MustCompile(`^[A-Z]\w+\s+(?:True|False|Unknown)(?:$|\s+[A-Z])`), "TYPE STATUS REASON MESSAGE"},
}

func (d *table) impliedHeader(row string) header {
	if !statusCells.MatchesCase([]byte(row)) {
		return header{}
	}
	for _, implied := range impliedHeaders {
		if !implied.row.MatchString(row) {
			continue
		}
		h := d.parseHeader(implied.header)
		if !h.isLong || d.stream.vocabulary.conditionType(lex.Name(row)) != "" {
			return h
		}
	}
	return header{}
}

// conditionsIn returns the conditions in a row, or none if text is no row of this table.
func (d *table) conditionsIn(h header, text string) (found []Condition) {
	var r record
	for i, value := range h.valuesIn(text) {
		r[h.columns[i].field] = value
		if status := statusOf(lex.Letters(value)); status != "" && h.columns[i].conditionType != "" {
			found = append(found, Condition{Type: h.columns[i].conditionType, Status: status})
		}
	}
	// clusterctl's STATUS column names a condition: "Available: False".
	statedType, statedStatus, isStated := strings.Cut(r[statusField], ": ")
	if isStated {
		r[typeField], r[statusField] = statedType, statedStatus
	}
	if c, ok := r.condition(); ok && (h.isLong || isStated) {
		found = []Condition{c}
	} else if h.isLong {
		return nil
	}
	resource, ok := d.resourceIn(h, &r)
	if !ok {
		return nil
	}
	for i := range found {
		c := &found[i]
		c.Resource, c.Seen = resource, timeOf(r[seenField])
		// Where a row has several conditions, only a HostedCluster's is known to explain Available.
		if h.types == 1 || c.Type == "Available" && h.kind == "HostedCluster" {
			c.Reason, c.Message = reasonAt(r[reasonField]), r[messageField]
		}
	}
	return found
}

// resourceIn returns the resource that a row or the lines above the table name.
// It reports false if what stands under NAME is no name.
func (d *table) resourceIn(h header, r *record) (Resource, bool) {
	s, resource := d.stream, r.resource()
	if !r.has(nameField) {
		resource = s.document.describedResource().nameOr(cmp.Or(s.subject, resource))
	}
	// A name can have its kind, as in clusterctl's "ControlPlane - KubeadmControlPlane/a".
	if kind, _, ok := strings.Cut(lex.LastName(r[nameField]), "/"); ok && lex.IsCapitalised(kind) {
		resource.Kind = kind
	} else if ok {
		resource.Kind = cmp.Or(s.vocabulary.kindOf(kind), resource.Kind)
	}
	resource.Kind = cmp.Or(resource.Kind, h.kind, s.subject.Kind)
	mayBeProse := !h.isLong && !h.hasBars && r.has(nameField)
	return resource, !mayBeProse || isResourceName(resource.Name)
}
