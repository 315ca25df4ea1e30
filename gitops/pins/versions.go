package pins

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// versionShape matches 1.2, v3, ~> 5.1, 2.549-1042, a date, a commit, a digest, and the names that stand in for those.
	versionShape = regexp.MustCompile(`^[~^<>= ]*v?\d+\.[\dx*][\w.+*,<>=~^ |-]*$|^[\w.+-]*\d\.\d[\w.+-]*$|^v\d+$|` +
		`^[\w.-]*(\d{8}|\d{4}[-_]\d\d[-_]\d\d)[\w.-]*$|^([\w.-]+[-_.]|sha256:)?[0-9a-f]{7,64}$|^(latest|stable|main|master|HEAD)$`)
	wholeNumber = regexp.MustCompile(`^\d+$`)
	// notDeployed matches the keys whose version is that of an API, a format, a protocol, a secret or the data.
	notDeployed = regexp.MustCompile(`^(api|resource|config|spec|file|plugin|min|max|kube|ip|key|db|data)version$|` +
		`(schema|migration|format|protocol|tls|ssl|http|secret|policy|storage|signature|manifest)(min|max)?(version|revision)?$`)
)

// isVersion reports whether a value looks like a version by itself.
func isVersion(value string) bool { return len(value) <= maxLabel && versionShape.MatchString(value) }

var (
	// versionSuffixes end the keys that name a version. What precedes one is the key's stem.
	versionSuffixes = []string{"targetrevision", "version", "revision", "ref", "rev", "tag", "commit", "commitsha", "gitsha", "semver", "release"}
	// refKeys are the keys of Flux's "ref" mapping.
	refKeys = []string{"branch", "tag", "semver", "name", "commit", "digest"}
	// addressKeys say which repository a version is from, and sourceKeys also what in it.
	addressKeys = []string{"repourl", "repository", "repo", "url", "source"}
	sourceKeys  = append(slices.Clone(addressKeys), "path", "chart", "chartname")
)

// versionStem returns the stem of a folded key that names a deployed version: "kube" for "kubeversion".
func versionStem(key string) (stem string, ok bool) {
	for _, suffix := range versionSuffixes {
		if stem, ok := strings.CutSuffix(key, suffix); ok {
			return stem, !notDeployed.MatchString(key)
		}
	}
	return "", false
}

// findVersions records the pins under n that are not images. Labels and
// annotations only describe what is deployed.
func (f *File) findVersions(n *node) {
	switch {
	case n.keyed() && slices.Contains([]string{"labels", "matchLabels", "annotations", "$schema"}, n.label):
		return
	case n.typ == scalarNode:
		if n.isFreeText() && !n.aliased {
			f.findVersionsInText(n)
		}
		return
	case n.typ != documentsNode:
		f.findVersionKeys(n)
	}
	for _, c := range n.children {
		f.findVersions(c)
	}
}

// isUnclaimed reports whether n is a scalar with a value that no pin uses yet.
func (n *node) isUnclaimed() bool {
	if n == nil || !n.isFreeText() || n.aliased {
		return false
	}
	return n.value != "" && len(n.children) == 0
}

// findVersionKeys records the versions that the keys of a mapping, or the name/value pairs of a list, hold.
func (f *File) findVersionKeys(holder *node) {
	if holder.keyed() && holder.label == "ref" && holder.parent.child("url") != nil {
		f.findFluxRef(holder)
		return
	}
	// These mappings are keyed by component, as in "versions: {cilium: 1.16.1}".
	allVersions := holder.keyed() && (holder.label == "required_providers" || hasAnySuffix(holder.label, "versions", "Versions"))
	record := asRecord(holder)
	for _, entry := range holder.children {
		value := entry.entryValue()
		if !value.isUnclaimed() {
			continue
		}
		key := foldKey(entry.label)
		stem, ok := versionStem(key)
		if !ok && allVersions {
			stem, ok = key, true
		}
		if !ok {
			continue
		}
		if f.isOwnVersion(entry) || namesAPI(record, key, value.value) || isOfData(holder, stem) {
			continue
		}
		p := &place{kind: f.versionKind(record, key), value: value.value, fields: []field{{entry, value}}, holder: holder}
		sources := f.sourceFields(record, p.kind, stem)
		// A chart, a module or a known repository may be pinned to any name.
		anyValue := p.kind == Chart || p.kind == Module || p.kind == Ref && len(sources) > 0
		// "postgresVersion: 16" is a version, but "version: 2" is usually the file's format.
		isMajor := stem != "" && strings.HasSuffix(key, "version") && wholeNumber.MatchString(p.value)
		if anyValue || isMajor || isVersion(withDefaults(p.value)) {
			f.addWithSource(p, sources, f.versionComponent(p, entry, stem, sources))
		}
	}
}

// asRecord returns a mapping for looking up a version's neighbours. One with
// hundreds of keys describes no single thing, so it is returned without them.
func asRecord(n *node) *node {
	const maxKeys = 300
	if len(n.children) <= maxKeys {
		return n
	}
	return &node{typ: n.typ, label: n.label, parent: n.parent}
}

// findFluxRef records the one pin that Flux's GitRepository or OCIRepository has:
//
//	url: oci://ghcr.io/example/charts/vault
//	ref: {tag: 0.30.1, digest: "sha256:…"}
func (f *File) findFluxRef(ref *node) {
	url := ref.parent.child("url")
	p := &place{kind: Ref, holder: ref}
	if strings.HasPrefix(url.scalar(), "oci://") {
		p.kind = Chart
	}
	var values []string
	for _, key := range refKeys {
		if n := ref.child(key); n.isUnclaimed() {
			p.fields = append(p.fields, field{n, n})
			values = append(values, n.value)
		}
	}
	if len(values) > 0 && url.isUnclaimed() {
		p.value = strings.Join(values, "@")
		f.addWithSource(p, []field{{url, url}}, lastElement(url.value))
	}
}

// addWithSource records a version together with the keys that say what it is a version of.
func (f *File) addWithSource(p *place, sources []field, component string) {
	var parts []string
	for _, source := range sources {
		parts = append(parts, strings.TrimSuffix(source.value.value, "/"))
		if p.address == "" && hasAnySuffix(foldKey(source.entry.label), addressKeys...) {
			p.address = source.value.value
		}
	}
	p.source = strings.Join(parts, "/")
	p.fields = append(p.fields, sources...)
	p.component = component
	f.addPlace(p)
}

// ownVersionFiles describe a package, whose top-level "version" is its own.
var ownVersionFiles = []string{"Chart.yaml", "package.json", "pyproject.toml", "Cargo.toml", "setup.py"}

func (f *File) isOwnVersion(entry *node) bool {
	atTop := entry.parent.parent == f.root
	return atTop && entry.label == "version" && slices.Contains(ownVersionFiles, path.Base(f.path))
}

// namesAPI reports whether a "version" key is that of an API, as in
// {group: apps, version: v1, kind: Deployment} or {"Version": "2012-10-17"}.
func namesAPI(holder *node, key, value string) bool {
	switch {
	case key != "version":
		return false
	case datedAPI.MatchString(value):
		return true
	case !kubernetesAPI.MatchString(value):
		return false
	}
	return slices.ContainsFunc([]string{"group", "kind", "resource", "plural"}, func(key string) bool { return holder.child(key) != nil })
}

// isOfData reports whether a plain "version" key stands under one such as "schema" or "migrations".
func isOfData(holder *node, stem string) bool {
	return stem == "" && holder.keyed() && hasAnySuffix(foldKey(holder.label), "schema", "migration", "migrations")
}

var (
	kubernetesAPI = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)
	datedAPI      = regexp.MustCompile(`^20[01]\d-\d\d-\d\d$`)
)

// chartLists are the keys under which each item or value is a chart.
var chartLists = []string{"dependencies", "helmcharts", "helmchart", "charts", "chart", "releases"}

// versionKind says what a folded key of a mapping is the version of.
func (f *File) versionKind(holder *node, key string) Kind {
	namesChart := holder.child("chart").scalar() != "" || slices.Contains(chartLists, foldKey(holder.key()))
	switch {
	case strings.Contains(key, "chart"), key == "appversion" && path.Base(f.path) == "Chart.yaml":
		return Chart
	case namesChart && (key == "version" || key == "targetrevision"):
		return Chart
	case holder.label == "required_providers", key == "version" && isModuleBlock(holder):
		return Module
	case hasAnySuffix(key, "revision", "ref", "rev", "commit", "sha", "gittag"):
		return Ref
	}
	return Version
}

// isModuleBlock reports whether a mapping is a Terraform module or provider.
func isModuleBlock(n *node) bool {
	blockType, _, _ := strings.Cut(n.label, " ")
	isNamedBlock := blockType != n.label && (blockType == "module" || blockType == "provider")
	return isNamedBlock || n.parent.label == "required_providers"
}

// sourceFields returns the keys beside a version, and with its stem, that say what it is a version of.
func (f *File) sourceFields(record *node, kind Kind, stem string) []field {
	// The top level of a script is no record: its keys have nothing to do with one another.
	if f.format == script && record.parent == f.root && stem == "" {
		return nil
	}
	keys := sourceKeys
	if kind == Chart && record.child("chart") == nil {
		keys = append(slices.Clone(keys), "name")
	}
	var fields []field
	for _, key := range keys {
		for _, entry := range record.children {
			if value := entry.entryValue(); value.isUnclaimed() && isSourceKey(entry.label, stem, key) {
				fields = append(fields, field{entry, value})
			}
		}
	}
	// Flux names a chart's repository by reference.
	if name := record.child("sourceRef").child("name"); kind == Chart && name.isUnclaimed() {
		fields = slices.Insert(fields, 0, field{name, name})
	}
	return fields
}

// isSourceKey reports whether a label is a source key with a stem. "chart" belongs to "chartVersion" too.
func isSourceKey(label, stem, key string) bool {
	if len(label) < len(key) || !strings.EqualFold(label[len(label)-1:], key[len(key)-1:]) {
		return false // spares folding most labels
	}
	label = foldKey(label)
	return label == stem+key || label == key && key == stem
}

// versionComponent names what a version is of: its chart, module or repository, or else its key.
func (f *File) versionComponent(p *place, entry *node, stem string, sources []field) string {
	holder := p.holder
	switch {
	case p.kind == Chart && entry.label == "appVersion":
		return holder.child("name").scalar()
	case p.kind == Module && stem == "":
		return lastElement(holder.label[strings.LastIndexByte(holder.label, ' ')+1:])
	case p.kind == Chart && len(sources) > 0:
		return lastElement(sources[len(sources)-1].value.value)
	case p.kind == Ref && len(sources) > 0:
		return lastElement(sources[0].value.value)
	case stem != "":
		return entry.label
	}
	// A plain "version" is that of the nearest thing with a name of its own.
	for n := holder; n.parent != nil; n = n.parent {
		if n.parent.typ == documentsNode {
			return cmp.Or(n.child("metadata").child("name").scalar(), n.child("name").scalar())
		}
		if n.label != "" && !slices.Contains([]string{"spec", "template", "values", "config", "global", "source", "chart"}, n.label) {
			return n.label
		}
	}
	return ""
}
