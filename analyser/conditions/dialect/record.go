package dialect

import (
	"cmp"
	"slices"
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
	seenField
	observedGenerationField
	otherConditionField // tells only that a condition has begun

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

func (f field) ofCondition() bool { return typeField <= f && f <= otherConditionField }

// A record holds the fields of one object or row.
type record [fieldCount]string

// A place is where a field stands: under these keys of the object that it belongs to.
type place struct {
	field field
	under []string
}

// A key is one of the few keys that matter, in lower case and without spaces.
type key struct {
	name   string
	places []place // the most specific first
}

var keys = keysOf(map[string]field{
	"type": typeField, "conditiontype": typeField, "condition": typeField, "status": statusField, "conditionstatus": statusField,
	"reason": reasonField, "message": messageField, "lasttransitiontime": sinceField, "lasttransitiontime>time": sinceField,
	"observedgeneration": observedGenerationField, "severity": otherConditionField, "lastupdatetime": otherConditionField,
	"lastprobetime": otherConditionField, "lastheartbeattime": otherConditionField,

	"kind": kindField, "controllerkind": kindField, "typemeta>kind": kindField, "name": nameField, "namespace": namespaceField,
	"metadata>name": nameField, "metadata>namespace": namespaceField, "metadata>generation": generationField,
	"metadata>creationtimestamp": createdField, "objectmeta>name": nameField, "objectmeta>namespace": namespaceField,
	"objectmeta>creationtimestamp": createdField, "objectmeta>creationtimestamp>time": createdField,

	"spec>release>image": imageField, "spec>controlplanerelease>image": controlPlaneImageField,
	"status>version>desired>image": desiredImageField, "status>version>desired>version": desiredVersionField,
	"metadata>annotations>hypershift.openshift.io/forceupgradeto": forceUpgradeField,
	"annotations>hypershift.openshift.io/forceupgradeto":          forceUpgradeField,

	"fieldvalue>string": feedbackField, "resourcemeta>kind": feedbackKindField, "resourcemeta>name": feedbackNameField,
	"statusfeedback": noField, "unhealthyconditions": noField, "waitcondition": noField, "conditions": noField,
})

// keysOf turns paths like "metadata>name" into a table of their keys.
func keysOf(paths map[string]field) map[string]*key {
	table := map[string]*key{}
	for path, f := range paths {
		names := strings.Split(path, ">")
		for _, name := range names {
			table[name] = cmp.Or(table[name], &key{name: name})
		}
		if k := table[names[len(names)-1]]; f != noField {
			k.places = append(k.places, place{f, names[:len(names)-1]})
			slices.SortFunc(k.places, func(a, b place) int { return len(b.under) - len(a.under) })
		}
	}
	return table
}

// own returns the field that k is in the object that holds it.
func (k *key) own() field {
	if k == nil || len(k.places) == 0 || len(k.places[len(k.places)-1].under) > 0 {
		return noField
	}
	return k.places[len(k.places)-1].field
}

// condition returns the condition that r is, if it is one.
func (r *record) condition() (Sighting, bool) {
	status := statusOf(r[statusField])
	if status == "" || !isType(r[typeField]) {
		return Sighting{}, false
	}
	s := Sighting{Type: r[typeField], Status: status, Reason: strings.TrimSpace(r[reasonField]), Message: strings.TrimSpace(r[messageField]), Since: timeOf(r[sinceField])}
	s.Release.ObservedGeneration = number(r[observedGenerationField])
	return s, true
}

// resource returns what r says about a resource.
func (r *record) resource() Resource {
	name := r[nameField][strings.LastIndexByte(r[nameField], '/')+1:]
	resource := Resource{Kind: strings.TrimSuffix(r[kindField], "List"), Namespace: r[namespaceField], Name: name, Created: timeOf(r[createdField])}
	if r[imageField] != "" {
		resource.Release = Release{
			Image: r[imageField], ControlPlaneImage: r[controlPlaneImageField], ForceUpgradeTo: r[forceUpgradeField],
			DesiredImage: r[desiredImageField], DesiredVersion: r[desiredVersionField], Generation: number(r[generationField]),
		}
	}
	return resource
}

// begun reports whether r has any field of a condition.
func (r *record) begun() bool {
	return r[typeField] != "" || r[statusField] != "" || r[reasonField] != "" || r[messageField] != "" || r[sinceField] != "" || r[otherConditionField] != ""
}
