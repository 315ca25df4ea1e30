package dialect

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxRow is the longest line that can be a table's row.
const maxRow = 8192

// A table is the header in force. In a wide table, like those of get, a row is a
// resource and some columns are condition types. In a long one, like those of
// describe and of Markdown, a row is a condition.
type table struct {
	columns []column
	kind    string
	long    bool
	misses  int // lines since the last row
}

type column struct {
	cell
	field         field
	conditionType string
}

// A cell is a table's text and the column of characters at which it starts.
type cell struct {
	text  string
	start int
}

// headings gives the meaning of columns that are not condition types.
var headings = map[string]field{
	"name": nameField, "namespace": namespaceField, "kind": kindField,
	"type": typeField, "condition": typeField, "status": statusField, "reason": reasonField, "message": messageField,
	"lasttransitiontime": sinceField, "firstoccurrence": sinceField,
	"observedtime": seenField, "lastoccurrence": seenField, "time": seenField, "timestamp": seenField,
}

// abbreviations are the columns that are not named exactly as their type.
var abbreviations = map[string]string{"autoscaling": "AutoscalingEnabled", "autorepair": "AutorepairEnabled"}

// kindsByColumn tells a wide table's kind by the first of these that it has.
var kindsByColumn = [][2]string{
	{"KUBECONFIG", "HostedCluster"}, {"AUTOREPAIR", "NodePool"}, {"MACHINECOUNT", "MachineConfigPool"},
	{"SINCE STATUS", "ClusterVersion"}, {"DEGRADED SINCE", "ClusterOperator"}, {"FAILING SINCE", "ClusterOperator"},
}

func (v *voice) readTable(l line, stated bool) bool {
	text := skipSpace(l.text)
	if len(text) > maxRow || text == "" {
		return false
	}
	if t, ok := v.headerIn(l.text); ok && !stated {
		v.table = t
		return true
	}
	if len(v.table.columns) > 0 && strings.Trim(text, "-|:+ \t") == "" && text != "---" {
		return true
	}
	t := v.table
	if len(t.columns) == 0 && stated {
		t = v.impliedBy(text)
	}
	if len(t.columns) == 0 {
		return false
	}
	found := t.row(l.text)
	if v.table.misses++; len(found) > 0 {
		v.table.misses = 0
	} else if v.table.misses > maxProse || v.table.long && (t.columns[0].start >= 0 || v.table.misses > 2*context) {
		v.table = table{}
	}
	for _, s := range found {
		if s.Name == "" {
			v.document.top()
			s.Resource = cmp.Or(withName(v.document.stack[0].resource()), v.subject, s.Resource)
		}
		s.Kind = cmp.Or(s.Kind, v.subject.Kind)
		v.tell(s, l)
	}
	return len(found) > 0
}

// headerIn reads a header that has conditions under it.
func (v *voice) headerIn(text string) (t table, ok bool) {
	text = strings.TrimPrefix(text, "`")
	barred := strings.Contains(text, "|") && containsAny(text, "tatus", "TATUS", "vailable", "VAILABLE", "egraded", "Ready")
	if !barred && lookUp(headings, lettersAt(skipSpace(text))) == noField || strings.Contains(text, ": ") {
		return t, false
	}
	has, typed := map[field]bool{}, false
	for _, c := range cells(text) {
		name, _, _ := strings.Cut(c.text, " (")
		col := column{cell: c, field: lookUp(headings, name)}
		col.conditionType = cmp.Or(lookUp(abbreviations, name), lookUp(v.vocabulary.Types, name))
		has[col.field], typed, t.columns = true, typed || col.conditionType != "", append(t.columns, col)
	}
	heading := strings.Join(strings.Fields(text), " ")
	if i := slices.IndexFunc(kindsByColumn, func(k [2]string) bool { return strings.Contains(heading, k[0]) }); i >= 0 {
		t.kind = kindsByColumn[i][1]
	}
	t.long = has[typeField] && has[statusField]
	return t, t.long || typed && (has[nameField] || has[seenField]) && (strings.Contains(text, "|") || strings.ToUpper(text) == text)
}

// impliedBy returns the header of a row whose own was cut off or filtered out.
func (v *voice) impliedBy(row string) table {
	if !strings.Contains(row, "  ") && !strings.Contains(row, "\t") {
		return table{}
	}
	words, header := strings.Fields(row), ""
	first := slices.IndexFunc(words, func(word string) bool { return statusOf(word) != "" })
	switch {
	case first == 1 && v.vocabulary.conditionType(words[0]) == words[0] && (len(words) == 2 || isUpper(words[2][0])):
		header = "TYPE STATUS REASON MESSAGE"
	case first < 1 || first+1 >= len(words) || statusOf(words[first+1]) == "":
		return table{}
	case first > 1 && (words[first-1] == "Partial" || words[first-1] == "Completed"):
		header = "NAME VERSION KUBECONFIG PROGRESS AVAILABLE PROGRESSING MESSAGE"
		if name := strings.TrimSuffix(words[first-2], "-admin-kubeconfig"); first > 2 && words[1] == name {
			header = "NAMESPACE " + header
		}
	case first == 2 && fits(words[1], "9.9") && len(words) > 5 && statusOf(words[4]) != "" && fits(words[5], "9"):
		header = "NAME VERSION AVAILABLE PROGRESSING DEGRADED SINCE MESSAGE"
	}
	t, _ := v.headerIn(header)
	return t
}

// cells splits a line at its bars or, if it has none, into words.
func cells(text string) (split []cell) {
	if strings.Count(text, "|") >= 2 && (fits(skipSpace(text), "|") || strings.Contains(text, " | ")) {
		for i, c := range strings.Split(strings.TrimPrefix(skipSpace(text), "|"), "|") {
			split = append(split, cell{strings.Trim(c, " \t*`"), -1 - i})
		}
		return split
	}
	start, text := 0, strings.ReplaceAll(text, "\t", "  ")
	for word := range strings.FieldsSeq(text) {
		i := strings.Index(text, word)
		start += utf8.RuneCountInString(text[:i])
		split = append(split, cell{word, start})
		start, text = start+utf8.RuneCountInString(word), text[i+len(word):]
	}
	return split
}

func (t table) row(text string) []Sighting {
	row := cells(text)
	if len(row) < 2 {
		return nil
	}
	var r record
	var found []Sighting
	barred := t.columns[0].start < 0
	switch {
	case barred != (row[0].start < 0):
		return nil
	case barred:
		for i, c := range row[:min(len(row), len(t.columns))] {
			r[t.columns[i].field] = c.text
			if t.columns[i].conditionType != "" && statusOf(lettersAt(c.text)) != "" {
				found = append(found, Sighting{Type: t.columns[i].conditionType, Status: statusOf(lettersAt(c.text))})
			}
		}
	case t.long:
		r = t.byPosition(row, strings.Contains(text, "\t"))
	default:
		r, found = t.byOrder(row)
	}
	if s, ok := r.condition(); t.long && ok {
		found = []Sighting{s}
	} else if t.long {
		return nil
	}
	for i := range found {
		found[i].Resource, found[i].Seen = r.resource(), timeOf(r[seenField])
		found[i].Kind = cmp.Or(found[i].Kind, t.kind)
		if found[i].Type == "Available" && t.kind == "HostedCluster" {
			found[i].Message = r[messageField]
		}
	}
	return found
}

// byPosition gives each word to the column that it stands under. Where the spaces
// were not kept, wide gaps part the columns or, failing those, any.
func (t table) byPosition(row []cell, tabbed bool) (r record) {
	aligned := !tabbed && row[1].start-row[0].start == t.columns[1].start-t.columns[0].start
	column := 0
	for i, c := range row {
		if !aligned && i > 0 && (gapBefore(row, i) > 1 || gapBefore(row, 1) == 1) {
			column = min(column+1, len(t.columns)-1)
		}
		for aligned && column+1 < len(t.columns) && t.columns[column+1].start-t.columns[0].start <= c.start-row[0].start {
			column++
		}
		if f := t.columns[column].field; c.text != "<none>" {
			r[f] = strings.TrimPrefix(r[f]+" "+c.text, " ")
		}
	}
	return r
}

// byOrder gives a wide row's statuses to the condition columns in order, since
// rows drift from their header. Only if some are blank does position count.
func (t table) byOrder(row []cell) (r record, found []Sighting) {
	for i := 0; i < min(len(row), len(t.columns)) && t.columns[i].field != noField; i++ {
		if r[t.columns[i].field] = row[i].text; t.columns[i].field == nameField && (!isResourceName(row[i].text) || statusOf(row[i].text) != "") {
			return r, nil
		}
	}
	columns := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.conditionType == "" })
	var statuses []int
	for i, c := range row[:min(len(row), len(t.columns)+1)] {
		if statusOf(c.text) != "" && len(statuses) < len(columns) {
			statuses = append(statuses, i)
		}
	}
	if len(statuses) == 0 {
		return r, nil
	}
	first := slices.IndexFunc(columns, func(c column) bool { return c.start == row[statuses[0]].start })
	if first < 0 && len(statuses) < min(2, len(columns)) {
		return r, nil
	}
	columns = columns[min(max(0, first), len(columns)-len(statuses)):]
	drift := 0
	for n, i := range statuses {
		distance := func(c column) int { return max(row[i].start-drift-c.start, c.start+drift-row[i].start) }
		for n > 0 && gapBefore(row, i) > 3 && len(columns) > len(statuses)-n && distance(columns[1]) < distance(columns[0]) {
			columns = columns[1:]
		}
		if n > 0 && statuses[n-1] == i-1 && gapBefore(row, i) > 3 && distance(columns[0]) > len(columns[0].text) {
			break // it is under a part of the header that is missing
		}
		found = append(found, Sighting{Type: columns[0].conditionType, Status: statusOf(row[i].text)})
		drift, columns = row[i].start-columns[0].start, columns[1:]
	}
	for _, c := range row[statuses[len(statuses)-1]+1:] {
		r[messageField] += " " + c.text
	}
	return r, found
}

func gapBefore(row []cell, i int) int { return row[i].start - row[i-1].start - len(row[i-1].text) }

func isResourceName(word string) bool { return nameAt(word) == word && strings.ToLower(word) == word }
