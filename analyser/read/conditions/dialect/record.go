package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A field is a value that matters, in a document or a table.
type field int

const (
	noField field = iota

	typeField
	statusField
	reasonField
	messageField
	sinceField
	otherConditionField // tells only that a condition has begun
	seenField
	observedGenerationField

	kindField
	nameField
	namespaceField
	createdField
	generationField
	imageField
	controlPlaneImageField
	desiredImageField
	desiredVersionField
	forceUpgradeField

	feedbackField // a ManifestWork's feedback value
	feedbackKindField
	feedbackNameField

	fieldCount
)

func (f field) isOfCondition() bool { return typeField <= f && f <= observedGenerationField }

// A record holds the fields of one object or row.
type record [fieldCount]string

// A key is one of the few keys that matter, in lower case and without spaces.
type key struct {
	name   string
	places []place // the most specific first
}

// A place is where a key is a certain field: under these keys of the object that the field belongs to.
type place struct {
	field field
	under []string
}

// keys holds every key on these paths.
var keys = keysOf(map[field]string{
	typeField:               "type conditiontype condition",
	statusField:             "status conditionstatus",
	reasonField:             "reason",
	messageField:            "message",
	sinceField:              "lasttransitiontime lasttransitiontime>time",
	otherConditionField:     "severity lastupdatetime lastprobetime lastheartbeattime",
	observedGenerationField: "observedgeneration",
	kindField:               "kind controllerkind typemeta>kind",
	nameField:               "name metadata>name objectmeta>name",
	namespaceField:          "namespace metadata>namespace objectmeta>namespace",
	createdField:            "metadata>creationtimestamp objectmeta>creationtimestamp objectmeta>creationtimestamp>time",
	generationField:         "metadata>generation",
	imageField:              "spec>release>image",
	controlPlaneImageField:  "spec>controlplanerelease>image",
	desiredImageField:       "status>version>desired>image",
	desiredVersionField:     "status>version>desired>version",
	forceUpgradeField:       "metadata>annotations>hypershift.openshift.io/forceupgradeto annotations>hypershift.openshift.io/forceupgradeto",
	feedbackField:           "fieldvalue>string",
	feedbackKindField:       "resourcemeta>kind",
	feedbackNameField:       "resourcemeta>name",
	noField:                 "statusfeedback unhealthyconditions waitcondition conditions",
})

func keysOf(paths map[field]string) map[string]*key {
	table := map[string]*key{}
	for f, list := range paths {
		for path := range strings.FieldsSeq(list) {
			names := strings.Split(path, ">")
			for _, name := range names {
				table[name] = cmp.Or(table[name], &key{name: name})
			}
			if k := table[names[len(names)-1]]; f != noField {
				k.places = append(k.places, place{f, names[:len(names)-1]})
				slices.SortFunc(k.places, func(a, b place) int { return len(b.under) - len(a.under) })
			}
		}
	}
	return table
}

// field returns the field that k is of the very object that holds it. K may be nil.
func (k *key) field() field {
	if k == nil || len(k.places) == 0 || len(k.places[len(k.places)-1].under) > 0 {
		return noField
	}
	return k.places[len(k.places)-1].field
}

func (r *record) has(f field) bool { return r[f] != "" }

// hasBegunCondition reports whether r has a field that only a condition has.
func (r *record) hasBegunCondition() bool {
	return slices.ContainsFunc(r[typeField:otherConditionField+1], func(value string) bool { return value != "" })
}

// condition returns the condition that r is, if it is one.
func (r *record) condition() (Condition, bool) {
	status := statusOf(r[statusField])
	if status == "" || !isType(r[typeField]) {
		return Condition{}, false
	}
	return Condition{Type: r[typeField], Status: status, Reason: strings.TrimSpace(r[reasonField]), Message: r[messageField], Since: timeOf(r[sinceField])}, true
}

// resource returns what r says about a resource.
func (r *record) resource() Resource {
	name := r[nameField][strings.LastIndexByte(r[nameField], '/')+1:]
	return Resource{Kind: strings.TrimSuffix(r[kindField], "List"), Namespace: r[namespaceField], Name: name, Created: timeOf(r[createdField])}
}

// fillRelease gives c the release in r, if r has one.
func (r *record) fillRelease(c *Condition) {
	if r.has(imageField) {
		c.Release = &Release{
			Image: r[imageField], ControlPlaneImage: r[controlPlaneImageField], ForceUpgradeTo: r[forceUpgradeField],
			DesiredImage: r[desiredImageField], DesiredVersion: r[desiredVersionField],
			Generation: r.number(generationField), ObservedGeneration: c.observedGeneration,
		}
	}
}

// number returns a field's value, or 0 if it is no number.
func (r *record) number(f field) int {
	n, _ := strconv.Atoi(r[f])
	return n
}
