package link

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// The kinds of versions.Version that have rules of their own.
const (
	providerKind = "Terraform provider"
	toolKind     = "tool"
)

// Providers and packages move every week, so moving is no link: the failure must speak of one.

func (s *search) namesVersion(e edit) (string, *clue) { return s.versionMention(e, Strong) }

func (s *search) mentionsVersion(e edit) (string, *clue) { return s.versionMention(e, Weak) }

func (s *search) versionMention(e edit, least Strength) (string, *clue) {
	if e.install.After.Kind == providerKind && isCloudRefusal(s.failure) {
		return "", nil
	}
	return sayInstall("The failure names", e), s.findClue(func(c *clue) bool {
		// Terraform adds the provider's name to any error of its own, which says less than the error naming it.
		return mentionOf(e.install.After, providerInError.ReplaceAllString(c.Text, "")) >= least
	})
}

func (s *search) isErrorOfProvider(e edit) (string, *clue) {
	if e.install.After.Kind != providerKind || isCloudRefusal(s.failure) {
		return "", nil
	}
	line, found := errorOfProvider(e.install.After.Name, s.failure)
	if !found {
		return "", nil
	}
	return sayInstall("The error comes from", e), s.clueOfLine(line)
}

// sayInstall ends a sentence with what an edit installs, unless only a private log names that.
func sayInstall(start string, e edit) string {
	if e.install.FromPrivateLog {
		return "The failure points to a version that it changes."
	}
	before, after := e.install.Before, e.install.After
	return fmt.Sprintf("%s the %s %s, which moved from %s to %s.", start, after.Kind, after.Name, before.Version, after.Version)
}

var (
	// packageFolder ends the path at which a language keeps what it installed.
	packageFolder = regexp.MustCompile(`(?:site-packages|dist-packages|node_modules)/$`)
	// memberAccess starts the rest of "yaml.scanner.ScannerError", of a path or of a Go module's folder.
	memberAccess = regexp.MustCompile(`^(?:\.[a-z(]|/|@v[\w.+-]+/)`)
)

// mentionOf returns how surely a line speaks of something that was installed.
func mentionOf(v versions.Version, line string) Strength {
	// Python writes one package as typing-extensions and as typing_extensions.
	fold := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "_", "-") }
	v.Name, v.Version = fold(v.Name), fold(v.Version)
	best := None
	for m := range mentionsOf(v.Name, fold(line)) {
		best = max(best, m.ofInstalled(v))
	}
	return best
}

// ofInstalled returns how surely the mention is of v, and not of a word that is spelt alike.
func (m mention) ofInstalled(v versions.Version) Strength {
	rest := m.suffix + m.after
	// A file of a package is named as name-1.2.3.tgz.
	isLongerName := m.suffix != "" && m.suffix[0] != '.' && !strings.HasPrefix(m.suffix, "-"+v.Version)
	if isLongerName {
		return None
	}
	// A stack passes through libraries that are not at fault.
	inStack := memberAccess.MatchString(rest)
	startsLine := strings.TrimSpace(m.before) == "" && !inStack
	isDistinctive := strings.ContainsAny(v.Name, "/-")
	switch {
	case isDistinctive && inStack, packageFolder.MatchString(m.before):
		return Weak
	case isDistinctive, !inStack && whole.Number.In(m.before+" "+rest, v.Version):
		return Strong
	case v.Kind == toolKind && startsLine:
		return Weak
	case isOrdinary(v.Name) || strings.HasSuffix(m.before, "/"):
		return None
	}
	// The name may be a word of English, such as "requests", so it must be used as a name.
	isQuoted := strings.TrimRight(m.before, "'\"`") != m.before
	isModule := strings.HasPrefix(rest, ".") && inStack
	isProgram := v.Kind == toolKind || startsLine && strings.HasPrefix(rest, ":")
	if isQuoted || isModule || isProgram {
		return Weak
	}
	return None
}

// cloudRefusal matches an answer of the cloud, or a wait for one. Any version of a provider would have got the same:
//
//	Error: creating EC2 NAT Gateway: operation error EC2: CreateNatGateway, https response error StatusCode: 400
//	Error: googleapi: Error 403: Quota 'CPUS' exceeded
var cloudRefusal = regexp.MustCompile(`(?i)\bapi error |operation error |status ?code[:=] ?[45]\d\d|unexpected status [45]\d\d|request ?id[:=]|googleapi: error` +
	`|\bwaiting for |timed out|deadline exceeded|(?:valid|expired|cached) credential|unauthorized|forbidden|access ?denied|already exists`)

// isCloudRefusal reports whether a failure's best line is a refusal by the service behind a provider.
func isCloudRefusal(f failure.Failure) bool {
	lines := ownErrors(f)
	return len(lines) > 0 && cloudRefusal.MatchString(lines[0].Text)
}

// ownErrors returns the key lines that are evidence about a failure, best first.
func ownErrors(f failure.Failure) []failure.Line {
	return list.Where(f.Lines, func(line failure.Line) bool { return !line.Usual && !line.Guess })
}

// providerInError matches the lines by which Terraform says where an error arose. Its groups are a provider's last name:
//
//	with provider["registry.terraform.io/hashicorp/helm"],
//	with module.network.aws_nat_gateway.egress[0],
//	on main.tf line 12, in resource "aws_nat_gateway" "egress":
var providerInError = regexp.MustCompile(`\bwith (?:\S+\.)?provider\["[^"]*/([\w-]+)"\]|\bwith (?:\S+\.)?([a-z0-9]+)_\w+\.[\w-]+(?:\[[^\]]*\])?,|, in (?:resource|data|provider) "([a-z0-9]+)[_"]`)

// errorOfProvider returns the first key line that Terraform attributes to a provider, such as "hashicorp/aws".
func errorOfProvider(provider string, f failure.Failure) (failure.Line, bool) {
	for _, line := range ownErrors(f) {
		if cloudRefusal.MatchString(line.Text) {
			continue
		}
		text := strings.Join(append([]string{line.Text}, line.Context...), "\n")
		for _, match := range providerInError.FindAllStringSubmatch(text, -1) {
			if strings.EqualFold(match[1]+match[2]+match[3], path.Base(provider)) {
				return line, true
			}
		}
	}
	return failure.Line{}, false
}
