package pins

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A role is the part of an image that a key holds, going by how the key's name ends.
type role int

const (
	registryRole role = iota
	repositoryRole
	nameRole
	newNameRole // kustomize's, which replaces the name
	imageRole   // a whole reference, or at least a whole name
	versionRole
	tagRole
	digestRole
	unusedRole // a blank tag beside a defaultTag, or a defaultTag that a tag overrides
	roleCount
)

var roleSuffixes = []struct {
	suffix string
	role   role
}{
	{"registry", registryRole}, {"repository", repositoryRole}, {"repo", repositoryRole},
	{"newname", newNameRole}, {"name", nameRole}, {"image", imageRole},
	{"version", versionRole}, {"newtag", tagRole}, {"tag", tagRole}, {"digest", digestRole}, {"sha", digestRole},
}

// roleOf splits a key into a stem and a role: "jobImageTag" is the tag of "jobimage".
func roleOf(key string) (stem string, r role, ok bool) {
	key = foldKey(key)
	for _, s := range roleSuffixes {
		if stem, ok := strings.CutSuffix(key, s.suffix); ok {
			if s.role == imageRole {
				stem = key
			}
			return stem, s.role, true
		}
	}
	return "", 0, false
}

var (
	// machineImage matches keys for the disks that machines boot from.
	machineImage = regexp.MustCompile(`(machine|^os|vm|ami|disk|boot|background)image`)
	// gitTagStems end the stems of keys such as gitTag, whose tags are not an image's.
	gitTagStems = []string{"git", "release", "chart", "source", "repo", "service", "version"}
)

// findImageKeys records the images that the keys of a mapping, or the name/value pairs of a list, spell.
func (f *File) findImageKeys(holder *node) {
	for _, g := range keyGroups(holder) {
		if g.isOnlyAName() {
			continue
		}
		if ref, fields := g.image(); ref != "" {
			bare := g.value(imageRole) != "" && SplitReference(ref).version() == "" && !templated(ref)
			f.addPlace(&place{kind: Image, value: ref, fields: fields, holder: holder, wholeHolder: g.isWholeHolder(), impliesLatest: bare})
		}
	}
	for _, entry := range tagsByComponent(holder) {
		f.addScalar(&place{kind: Image, value: ":" + entry.value}, entry)
	}
}

// tagsByComponent returns the values of a mapping that gives each component a
// tag, as in "tags: {cart: v1.0.0, till: v2.3.0}". For any other node it returns nil.
func tagsByComponent(n *node) []*node {
	if n.typ != mappingNode || n.place != nil || !hasAnySuffix(n.label, "s", "S") {
		return nil
	}
	var isTag func(string) bool
	switch key := foldKey(n.label); {
	case hasAnySuffix(key, "imagetags", "imageversions"):
		isTag = func(value string) bool { return couldBeImage(":" + value) }
	case key == "tags", key == "images":
		isTag = isVersion
	default:
		return nil
	}
	var tags []*node
	for _, entry := range n.children {
		if !entry.isUnclaimed() || slices.Contains([]string{"registry", "pullpolicy", "version"}, foldKey(entry.label)) {
			continue
		}
		if !isTag(entry.value) { // such as a cloud resource's tags
			return nil
		}
		tags = append(tags, entry)
	}
	return tags
}

// A keyGroup is the keys of one mapping, or the pairs of one list, that share a
// stem: imageRepository and imageTag have the stem "image", and tag has none.
type keyGroup struct {
	holder *node
	stem   string
	fields [roleCount]field
}

func keyGroups(holder *node) []*keyGroup {
	var groups []*keyGroup
	byStem := map[string]*keyGroup{}
	for _, entry := range holder.children {
		value := entry.entryValue()
		if value == nil {
			continue
		}
		stem, role, ok := roleOf(entry.label)
		if !ok {
			continue
		}
		// A template's branches repeat keys, and each branch is an image of its own.
		if g := byStem[stem]; g == nil || g.has(role) {
			byStem[stem] = &keyGroup{holder: holder, stem: stem}
			groups = append(groups, byStem[stem])
		}
		byStem[stem].fields[role] = field{entry, value}
	}
	if image, bare := byStem["image"], byStem[""]; image != nil && bare != nil {
		image.absorb(bare)
	}
	if fallback := byStem["default"]; fallback != nil && fallback.has(tagRole) {
		if i := slices.IndexFunc(groups, (*keyGroup).namesItsHolder); i >= 0 {
			groups[i].takeDefaultTag(fallback)
		}
	}
	return groups
}

// absorb completes an "image" key with the plain "registry" or "tag" beside it.
func (g *keyGroup) absorb(bare *keyGroup) {
	if g.value(imageRole) == "" {
		return
	}
	for _, r := range []role{registryRole, repositoryRole, versionRole, tagRole, digestRole} {
		if !g.has(r) {
			g.fields[r] = bare.fields[r]
		}
	}
	bare.fields = [roleCount]field{}
}

// namesItsHolder reports whether the group has the name of an image that its holder stands for.
func (g *keyGroup) namesItsHolder() bool {
	hasName := cmp.Or(g.value(imageRole), g.value(repositoryRole), g.value(nameRole)) != ""
	return hasName && g.isWholeHolder() && g.context().amongImages
}

// takeDefaultTag completes the group with the "defaultTag" beside it, which counts unless its own tag is set.
func (g *keyGroup) takeDefaultTag(fallback *keyGroup) {
	g.fields[unusedRole] = fallback.fields[tagRole]
	fallback.fields[tagRole] = field{}
	if g.value(tagRole) == "" {
		g.fields[tagRole], g.fields[unusedRole] = g.fields[unusedRole], g.fields[tagRole]
	}
}

// isOnlyAName reports whether the group is just a "name" outside any image.
// Most mappings have one, and they need no closer look.
func (g *keyGroup) isOnlyAName() bool {
	for r, f := range g.fields {
		if f.value != nil && role(r) != nameRole {
			return false
		}
	}
	return !strings.Contains(g.stem, "image") && !lex.ContainsAny(g.holder.key(), "mage", "MAGE")
}

func (g *keyGroup) has(r role) bool { return g.fields[r].value != nil }

func (g *keyGroup) value(r role) string { return g.fields[r].value.scalar() }

// isWholeHolder reports whether the holder stands for the image, rather than for a container that has one.
func (g *keyGroup) isWholeHolder() bool {
	if g.holder.typ != mappingNode {
		return false
	}
	if g.stem == "image" { // as in "image: {image: web, tag: v1}"
		return g.holder.keyed() && strings.HasSuffix(foldKey(g.holder.label), "image")
	}
	return g.stem == ""
}

// A keyContext is what the surrounding keys say about a group.
type keyContext struct {
	calledImage bool // its stem or its holder's key ends in "image"
	amongImages bool // it is at least filed with images
}

func (g *keyGroup) context() keyContext {
	holderKey := foldKey(g.holder.key())
	key := cmp.Or(g.stem, holderKey)
	c := keyContext{amongImages: strings.Contains(key, "image")}
	if c.amongImages && machineImage.MatchString(key) {
		return keyContext{}
	}
	c.calledImage = strings.HasSuffix(key, "image") || strings.HasSuffix(key, "images") && !g.holder.keyed()
	switch {
	case c.amongImages:
	case g.isWholeHolder():
		c.amongImages = isImagesKey(foldKey(g.holder.parent.key())) || g.holder.child("pullPolicy") != nil
	case g.has(tagRole): // such as cartTag
		ofImage := isVersion(withDefaults(g.value(tagRole))) && !hasAnySuffix(g.stem, gitTagStems...)
		c.amongImages = ofImage || isImagesKey(holderKey)
	}
	return c
}

func isImagesKey(key string) bool { return key == "image" || strings.HasSuffix(key, "images") }

// image joins the group's keys into a reference, if they spell one. The fields
// come in the order that they are joined.
func (g *keyGroup) image() (string, []field) {
	context := g.context()
	ref, fields := g.join(slices.Concat(g.nameRoles(context), []role{unusedRole}, g.versionRoles(context)))
	if ref == "" || !couldBeImage(ref) || !g.isImage(SplitReference(ref), context) {
		return "", nil
	}
	return ref, fields
}

// join joins the values of those of the roles that the group has.
func (g *keyGroup) join(roles []role) (ref string, fields []field) {
	for _, r := range roles {
		if !g.has(r) {
			continue
		}
		fields = append(fields, g.fields[r])
		switch value := g.value(r); {
		case value == "", r == unusedRole:
		case r == digestRole, strings.HasPrefix(value, "@"):
			ref += "@" + strings.TrimPrefix(value, "@")
		case r == tagRole, r == versionRole:
			ref += ":" + value
		case r == newNameRole, ref == "":
			ref = value
		default:
			ref = strings.TrimSuffix(ref, "/") + "/" + value
		}
	}
	return ref, fields
}

// nameRoles returns the roles that make up the image's name.
func (g *keyGroup) nameRoles(c keyContext) []role {
	image, repository, name := g.value(imageRole), g.value(repositoryRole), g.value(nameRole)
	versioned := g.value(tagRole) != "" || g.value(digestRole) != ""
	repositoryIsPrefix := startsWithHost(repository) || isHost(repository)
	nameIsPath := strings.Contains(name, "/")
	nameAddsNothing := nameIsPath || strings.HasSuffix(repository, name)
	switch {
	case startsWithHost(image):
		return []role{imageRole}
	case image != "" && repositoryIsPrefix && SplitReference(image).version() == "":
		return []role{registryRole, repositoryRole, imageRole}
	case image != "":
		return []role{registryRole, imageRole}
	case g.has(newNameRole):
		return []role{nameRole, newNameRole}
	case repository != "" && (!c.calledImage || nameAddsNothing):
		return []role{registryRole, repositoryRole}
	case c.calledImage, versioned && (c.amongImages || nameIsPath):
		return []role{registryRole, repositoryRole, nameRole}
	}
	return []role{registryRole, repositoryRole}
}

// versionRoles returns the roles that add a tag or digest to the name.
func (g *keyGroup) versionRoles(c keyContext) []role {
	image := g.value(imageRole)
	inName := SplitReference(cmp.Or(image, g.value(repositoryRole), g.value(nameRole)))
	switch {
	case image != "" && inName.Digest != "":
		return nil
	case image != "" && inName.Tag != "":
		return []role{digestRole}
	case c.calledImage && !g.has(tagRole) && inName.version() == "":
		return []role{versionRole, digestRole}
	}
	return []role{tagRole, digestRole}
}

// isImage sets images apart from chart versions, git tags and the like.
func (g *keyGroup) isImage(ref Reference, c keyContext) bool {
	repository, registry := g.value(repositoryRole), g.value(registryRole)
	unversioned := ref.version() == ""
	nameIsPath := strings.Contains(ref.Name, "/")
	switch {
	case g.value(imageRole) != "":
		bareWord := unversioned && !nameIsPath && !templated(ref.Name)
		return c.calledImage && (!bareWord || g.stem == "image")
	case unversioned && (ref.Name == registry || isHost(ref.Name)):
		return false
	case unversioned && repository == "":
		return c.calledImage && (nameIsPath || g.isWholeHolder())
	case c.amongImages:
		return true
	case !g.isWholeHolder() && repository == "":
		return false
	case slices.Contains([]string{"ref", "chart", "git"}, foldKey(g.holder.key())):
		return false
	case strings.HasPrefix(ref.Digest, "sha256:"):
		return true
	case unversioned:
		return g.isWholeHolder() && (registry != "" || knownRegistry.MatchString(repository))
	case startsWithHost(ref.Name) || registry != "":
		return true
	}
	// "repo: org/code" is more often a git repository.
	return repository != "" && ref.Tag != "" && strings.HasSuffix(foldKey(g.fields[repositoryRole].entry.label), "repository")
}

const imagePolicyMarker = "$imagepolicy"

// imagePolicy reads Flux's comment {"$imagepolicy": "NAMESPACE:POLICY:PART"}, whose part may be missing.
var imagePolicy = regexp.MustCompile(`"\$imagepolicy"\s*:\s*"([^":]*:[^":]*)(?::(name|tag|digest))?"`)

var markerRoles = map[string]role{"": imageRole, "name": repositoryRole, "tag": tagRole, "digest": digestRole}

// findMarkedImages records the values in a mapping or list that only Flux's
// marker shows to be an image. The marker is also used on a chart's version.
func (f *File) findMarkedImages(holder *node) {
	var groups []*keyGroup
	byPolicy := map[string]*keyGroup{}
	for _, n := range holder.children {
		if !n.isFreeText() || holder.flow {
			continue
		}
		marker := imagePolicy.FindStringSubmatch(f.slice(f.commentBeside(n)))
		if marker == nil || f.versionKind(asRecord(holder), foldKey(n.label)) == Chart {
			continue
		}
		policy, role := marker[1], markerRoles[marker[2]]
		if g := byPolicy[policy]; g == nil || g.has(role) {
			byPolicy[policy] = &keyGroup{holder: holder}
			groups = append(groups, byPolicy[policy])
		}
		byPolicy[policy].fields[role] = field{n, n}
	}
	for _, g := range groups {
		if ref, fields := g.join([]role{repositoryRole, imageRole, tagRole, digestRole}); couldBeImage(ref) {
			f.addPlace(&place{kind: Image, value: ref, fields: fields, holder: holder})
		}
	}
}
