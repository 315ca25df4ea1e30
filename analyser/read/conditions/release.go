package conditions

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// progressing checks a HostedCluster's Progressing against the rule by which the
// HyperShift operator sets it: blocked, or else True while the desired release is
// not spec.release.
func (k *Knowledge) progressing(t Timeline) *Finding {
	if t.Kind != hostedCluster {
		return nil
	}
	o, r := t.last("Progressing"), t.Release
	blocked := o.Status == "False" && o.Reason == "Blocked"
	if blocked {
		for _, blocker := range []string{"SupportedHostedCluster", "ValidConfiguration", "ValidReleaseImage", "ReconciliationActive"} {
			// A refused upgrade fails ValidReleaseImage too, in some versions.
			if cause := t.last(blocker); cause.Status == "False" && !refusesUpgrade(cause) {
				return t.finding(ProgressingBlocked, cause, fmt.Sprintf("The HostedCluster is blocked by %s.", cause),
					fmt.Sprintf("Fix what the message of %s names; the operator does nothing more until then.", cause.Type), cause.Message)
			}
		}
	}
	if f := k.upgradeGate(t, blocked); f != nil {
		return f
	}
	wantsOtherRelease := r.DesiredImage != r.Image && !mayResolveTo(r.Image, r.DesiredImage)
	switch {
	case blocked:
		return t.finding(ProgressingBlocked, o, "The HostedCluster reports Progressing=False/Blocked, and no other condition says why.",
			"Read the message of Progressing, and check that the release image can be looked up.", o.Message)
	case r.Image == "" || r.DesiredImage == "":
		return nil
	case o.Status == "True" && r.DesiredImage == r.Image && r.controlPlane() != r.Image:
		return t.finding(ProgressingControlPlaneRelease, o,
			"Progressing=True although the cluster is at spec.release: the operator compares the desired release with spec.controlPlaneRelease. The cluster is fine.",
			"Update the HyperShift operator to one that judges Progressing against spec.release (OCPBUGS-18266).",
			fmt.Sprintf("release %s, control plane release %s", r.Image, r.ControlPlaneImage))
	case o.Status == "False" && wantsOtherRelease && r.ObservedGeneration >= r.Generation:
		return t.finding(ProgressingMismatch, o,
			"Progressing=False although the desired release is not spec.release, and the operator has seen the current spec.",
			"Do not take the rollout as done: read status.version.history and the HyperShift operator's log.",
			fmt.Sprintf("release %s, desired %s", r.Image, r.DesiredImage))
	}
	return nil
}

// upgradeGate finds a requested upgrade that the gate refuses. Blocked is whether
// Progressing says so too.
func (k *Knowledge) upgradeGate(t Timeline, blocked bool) *Finding {
	r, progressing := t.Release, t.last("Progressing")
	gate := t.gate(blocked || progressing.Type == "")
	requested, current := minorOf(r.controlPlane()), minorOf(":"+r.DesiredVersion)
	switch {
	case r.Image == "": // no dump, so only Progressing's message tells
		if !blocked || !refusesUpgrade(progressing) {
			return nil
		}
		return k.blocker(t, cmp.Or(gate, &progressing), "")
	case r.DesiredImage == "" || r.DesiredImage == r.controlPlane(), gate == nil, progressing.Status == "True":
		return nil
	case r.ForceUpgradeTo == r.controlPlane():
		return nil
	case r.ForceUpgradeTo != "":
		return t.finding(UpgradeBlocked, *gate,
			fmt.Sprintf("The upgrade is blocked: %s, and the force-upgrade-to annotation names another release than the one requested.", gate),
			"Remove the outdated annotation, which blocks even patch releases, then look at the gate again.",
			fmt.Sprintf("forced %s, requested %s", r.ForceUpgradeTo, r.controlPlane()))
	case r.ControlPlaneImage != "", requested != "" && requested == current:
		return nil
	case requested != "":
		return k.blocker(t, gate, "")
	case !blocked && mayResolveTo(r.Image, r.DesiredImage):
		return nil
	}
	return k.blocker(t, gate, " The dump does not give the requested version; a patch release would be let through.")
}

// gate returns the condition that refuses upgrades, if one does. An operator that
// predates ControlPlaneUpgradeable goes by ClusterVersionUpgradeable regardless,
// which is taken to be the case if oldGate is set.
func (t Timeline) gate(oldGate bool) *Observation {
	controlPlane, cluster := t.last("ControlPlaneUpgradeable"), t.last("ClusterVersionUpgradeable")
	switch {
	case controlPlane.Status == "False":
		return &controlPlane
	case cluster.Type == "" || cluster.Status == "True", controlPlane.Status == "True" && !oldGate:
		return nil
	}
	return &cluster
}

// blocker says which side's operator is behind a closed gate.
func (k *Knowledge) blocker(t Timeline, gate *Observation, caveat string) *Finding {
	const (
		controlPlaneNext = "Fix what that operator reports in the condition's message. Do not force the upgrade."
		dataPlaneNext    = "Fix or remove the operator that the condition's message names. It blocks only where the gate does not yet use ControlPlaneUpgradeable."
		heuristic        = ", going by the names in its message."
	)
	named := operatorsIn(gate.Message)
	who, next := ". Its message names no operator.", "Look for Upgradeable=False among the hosted cluster's ClusterOperators."
	switch {
	case gate.Type == "ControlPlaneUpgradeable":
		who, next = ": a control-plane operator blocks it.", controlPlaneNext
	case t.last("ControlPlaneUpgradeable").Status == "True":
		who, next = ": a data-plane or user-installed operator blocks it, since ControlPlaneUpgradeable=True.", dataPlaneNext
	case slices.ContainsFunc(named, func(name string) bool { return slices.Contains(k.facts.ControlPlaneOperators, name) }):
		who, next = ": probably a control-plane operator blocks it"+heuristic, controlPlaneNext
	case len(named) > 0:
		who, next = ": probably a data-plane or user-installed operator blocks it"+heuristic, dataPlaneNext
	}
	return t.finding(UpgradeBlocked, *gate, "The upgrade is refused with "+gate.String()+who+caveat, next, gate.Message)
}

var (
	operatorNames = regexp.MustCompile(`(?i)\boperators? ([a-z0-9-]+(?:(?:, and |, | and )[a-z0-9-]+)*) (?:should|cannot|can not|is|are)\b`)
	versionTag    = regexp.MustCompile(`:v?(\d+\.\d+)\.\d+[^:/]*$`)
)

// operatorsIn returns the cluster operators that a message of the CVO names.
func operatorsIn(message string) (names []string) {
	for _, m := range operatorNames.FindAllStringSubmatch(message, -1) {
		names = append(names, strings.Fields(strings.NewReplacer(",", "", " and ", " ").Replace(m[1]))...)
	}
	return names
}

// minorOf returns the major and minor version in an image's tag, if it has one.
func minorOf(image string) string {
	tagged, _, _ := strings.Cut(image, "@")
	if m := versionTag.FindStringSubmatch(tagged); m != nil {
		return m[1]
	}
	return ""
}

func refusesUpgrade(o Observation) bool {
	return strings.Contains(strings.ToLower(o.Message), "not upgradeable")
}

// mayResolveTo reports whether only a registry could tell that two images differ.
func mayResolveTo(image, resolved string) bool {
	return !strings.Contains(image, "@") && strings.Contains(resolved, "@")
}

// controlPlane returns the release that the control plane is asked to run.
func (r Release) controlPlane() string { return cmp.Or(r.ControlPlaneImage, r.Image) }
