package images

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A role is the part of an image that a key's name ends in.
type role int

const (
	registry role = iota
	repository
	name
	newName
	whole
	version
	tag
	digest
	roles
)

var suffixes = []struct {
	suffix string
	role   role
}{
	{"registry", registry}, {"repository", repository}, {"repo", repository},
	{"newname", newName}, {"name", name}, {"image", whole},
	{"version", version}, {"newtag", tag}, {"tag", tag}, {"digest", digest}, {"sha", digest},
}

// machineImage matches keys for the disks that machines boot from.
var machineImage = regexp.MustCompile(`(machine|^os|vm|ami|disk|boot|background)image`)

// fold makes imageTag, image_tag, image.tag and IMAGE_TAG one key.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r + 'a' - 'A'
		case strings.ContainsRune("_-./", r):
			return -1
		}
		return r
	}, key)
}

// keyOf returns the key that says what n is: its own, its list's or its pair's name.
func keyOf(n *node) string {
	switch {
	case n.parent == nil:
		return ""
	case !n.keyed():
		return keyOf(n.parent)
	case n.label == "value" && n.parent.parent.kind == list:
		return n.parent.label
	}
	return n.label
}

// valueOf returns the scalar that a mapping's entry or a name/value pair holds.
func valueOf(entry *node) *node {
	if entry != nil && !entry.keyed() {
		entry = entry.child("value")
	}
	if entry == nil || entry.kind != scalar || entry.alias != nil && entry.alias.kind != scalar {
		return nil
	}
	return entry
}

// A group is the keys of one mapping, or the pairs of one list, that share a
// stem: imageRepository and imageTag have the stem "image", and tag has none.
type group struct {
	holder *node
	stem   string
	fields [roles]field
}

func groups(holder *node) []*group {
	var found []*group
	open := map[string]*group{}
	for _, entry := range holder.children {
		value := valueOf(entry)
		if value == nil || holder.kind == documents {
			continue
		}
		stem, role, ok := roleOf(entry.label)
		if !ok {
			continue
		}
		// A template's branches repeat keys, and each branch is an image of its own.
		if g := open[stem]; g == nil || g.fields[role].value != nil {
			open[stem] = &group{holder: holder, stem: stem}
			found = append(found, open[stem])
		}
		open[stem].fields[role] = field{entry, value}
	}
	if image, bare := open["image"], open[""]; image != nil && bare != nil {
		image.absorb(bare)
	}
	return found
}

func roleOf(key string) (stem string, r role, ok bool) {
	key = fold(key)
	for _, s := range suffixes {
		if stem, ok := strings.CutSuffix(key, s.suffix); ok {
			if s.role == whole {
				stem = key
			}
			return stem, s.role, true
		}
	}
	return "", 0, false
}

// absorb completes an "image" key with the plain "registry" or "tag" beside it.
func (g *group) absorb(bare *group) {
	if g.value(whole) == "" {
		return
	}
	for _, r := range []role{registry, repository, version, tag, digest} {
		if g.fields[r].value == nil {
			g.fields[r] = bare.fields[r]
		}
	}
	bare.fields = [roles]field{}
}

func (g *group) value(r role) string { return g.fields[r].value.text() }

// titled reports whether the holder stands for the image, rather than for a container that has one.
func (g *group) titled() bool {
	return g.holder.kind == mapping && (g.stem == "" || g.stem == "image" && strings.HasSuffix(fold(g.holder.label), "image") && g.holder.keyed())
}

// impliesLatest tells a bare "image: busybox" from a repository whose tag the chart supplies.
func (g *group) impliesLatest(ref string) bool {
	return g.value(whole) != "" && split(ref).version() == "" && !templated(ref)
}

// context says how the surrounding keys vouch for the group: whether it is
// called an image, and whether it is at least filed with images.
func (g *group) context() (called, near bool) {
	key := g.stem
	if key == "" {
		key = fold(keyOf(g.holder))
	}
	if machineImage.MatchString(key) {
		return false, false
	}
	called = strings.HasSuffix(key, "image") || strings.HasSuffix(key, "images") && !g.holder.keyed()
	near = strings.Contains(key, "image")
	if g.titled() {
		above := fold(keyOf(g.holder.parent))
		near = near || strings.HasSuffix(above, "images") || above == "image" || g.holder.child("pullPolicy") != nil
	}
	return called, near
}

// image joins the group's keys into a reference, if they spell one. The fields
// come in the order that they are joined.
func (g *group) image() (string, []field) {
	called, near := g.context()
	used := append(g.nameRoles(called, near), g.versionRoles(called)...)
	var ref string
	var fields []field
	for _, r := range used {
		if g.fields[r].value == nil {
			continue
		}
		fields = append(fields, g.fields[r])
		if r == newName && g.value(r) != "" {
			ref = ""
		}
		ref = join(ref, r, g.value(r))
	}
	if ref == "" || !couldBeImage(ref) || !g.convincing(split(ref), called, near) {
		return "", nil
	}
	return ref, fields
}

func (g *group) nameRoles(called, near bool) []role {
	image, repo, named := g.value(whole), g.value(repository), g.value(name)
	versioned := g.value(tag) != "" || g.value(digest) != ""
	switch {
	case hasHost(image):
		return []role{whole}
	case image != "" && (hasHost(repo) || isHost(repo)) && split(image).version() == "":
		return []role{registry, repository, whole}
	case image != "":
		return []role{registry, whole}
	case g.fields[newName].value != nil:
		return []role{name, newName}
	case repo != "" && (!called || strings.Contains(named, "/") || strings.HasSuffix(repo, named)):
		return []role{registry, repository}
	case called, versioned && (near || strings.Contains(named, "/")):
		return []role{registry, repository, name}
	}
	return []role{registry, repository}
}

func (g *group) versionRoles(called bool) []role {
	written := split(cmp.Or(g.value(whole), g.value(repository), g.value(name)))
	switch {
	case g.value(whole) != "" && written.digest != "":
		return nil
	case g.value(whole) != "" && written.tag != "":
		return []role{digest}
	case called && g.fields[tag].value == nil && written.version() == "":
		return []role{version, digest}
	}
	return []role{tag, digest}
}

func join(ref string, r role, value string) string {
	switch {
	case value == "":
		return ref
	case r == digest, strings.HasPrefix(value, "@"):
		return ref + "@" + strings.TrimPrefix(value, "@")
	case r == tag, r == version:
		return ref + ":" + value
	case ref == "":
		return value
	}
	return strings.TrimSuffix(ref, "/") + "/" + value
}

// convincing sets images apart from chart versions, git tags and the like.
func (g *group) convincing(ref parts, called, near bool) bool {
	repo := g.value(repository)
	switch {
	case g.value(whole) != "":
		return called && (ref.version() != "" || strings.Contains(ref.name, "/") || g.stem == "image" || templated(ref.name))
	case ref.version() == "" && ref.name == g.value(registry), ref.version() == "" && isHost(ref.name):
		return false
	case ref.version() == "" && repo == "":
		return called && (strings.Contains(ref.name, "/") || g.titled())
	case near:
		return true
	case !g.titled() && repo == "", slices.Contains([]string{"ref", "chart", "git"}, fold(keyOf(g.holder))):
		return false
	case strings.HasPrefix(ref.digest, "sha256:"):
		return true
	case ref.version() == "":
		return g.titled() && (g.value(registry) != "" || registries.MatchString(repo))
	}
	return hasHost(ref.name) || g.value(registry) != "" || repo != "" && ref.tag != "" && strings.HasSuffix(fold(g.fields[repository].entry.label), "repository")
}
