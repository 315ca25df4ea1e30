package bot

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// markerVersion is the format that this release writes. It reads every version up to it.
const markerVersion = 1

const (
	// sectionEnd closes the bot's part of a description. Other bots add theirs around it.
	sectionEnd = "<!-- end of ci-analyser's text -->"
	// maxText leaves room under GitHub's 65,536 characters for the marker and for other bots.
	maxText = 50_000
	// maxCited bounds a marker's list of builds, above what one analysis reads of a job.
	maxCited = 200
)

// A marker is the bot's memory, hidden in the description or the comment that it is about.
type marker struct {
	// Key names a comment's purpose. A pull request gets one comment for each.
	Key string `json:"key,omitempty"`
	// Cited are the ids of the builds that the text accounts for.
	Cited []string `json:"cited,omitempty"`

	// The rest is for descriptions.

	// Commits are what the pull request reverts, oldest first.
	Commits []string `json:"commits,omitempty"`
	Whole   bool     `json:"whole,omitempty"`
	// Draft says that it was opened as one.
	Draft bool `json:"draft,omitempty"`
	// Strong says that the change was strongly linked then, perhaps by dumps that later runs lack.
	Strong bool `json:"strong,omitempty"`
	// Skipped counts the places that had moved on by then.
	Skipped int `json:"skipped,omitempty"`
	// Job and Build are the failure that it answers. Address is set if that is in a bucket.
	Job     string `json:"job,omitempty"`
	Build   string `json:"build,omitempty"`
	Address string `json:"address,omitempty"`
	// RequestedBy asked for it, with the command whose key is Command.
	RequestedBy string `json:"requested_by,omitempty"`
	Command     string `json:"command,omitempty"`
	// Comeback says that it repeats one that was withdrawn for its age.
	Comeback  bool       `json:"comeback,omitempty"`
	Withdrawn cause      `json:"withdrawn,omitempty"`
	Dismissed *dismissal `json:"dismissed,omitempty"`
}

type dismissal struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// The payload is encoded because Prow's Jira plugin rewrites what looks like a key, even in a comment.
var markerPattern = regexp.MustCompile(`(?m)^<!-- ci-analyser v(\d+) ([A-Za-z0-9+/=]+) -->`)

func (m marker) String() string {
	payload, _ := json.Marshal(m) // it has no field that could fail
	return fmt.Sprintf("<!-- ci-analyser v%d %s -->", markerVersion, base64.StdEncoding.EncodeToString(payload))
}

// readMarker returns the first marker in text, which must be the bot's own. It
// reports false if there is none, or if a later release wrote it.
func readMarker(text string) (marker, bool) {
	var m marker
	match := markerPattern.FindStringSubmatch(text)
	if match == nil {
		return m, false
	}
	version, err := strconv.Atoi(match[1])
	if err != nil || version > markerVersion {
		return m, false
	}
	payload, err := base64.StdEncoding.DecodeString(match[2])
	return m, err == nil && json.Unmarshal(payload, &m) == nil
}

// withSection returns body with m as its marker and, unless it is empty, text as
// the bot's part. Whatever others wrote before or after that stays.
func withSection(body string, m marker, text string) string {
	at := markerPattern.FindStringIndex(body)
	if at == nil {
		return m.String() + "\n" + text + "\n" + sectionEnd
	}
	rest := body[at[1]:]
	if text != "" {
		_, others, closed := strings.Cut(rest, sectionEnd)
		if !closed {
			others = rest // there is no telling whose it is
		}
		rest = "\n" + text + "\n" + sectionEnd + others
	}
	return body[:at[0]] + m.String() + rest
}
