package app

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

// maxKnown bounds the entries under known, each of which is tried on every failed build.
const maxKnown = 1000

// knownConfig holds the failures that have a ticket.
type knownConfig struct {
	KnownEntries []knownEntry `yaml:"known"`
	// Known is KnownEntries, checked and parsed.
	Known overview.Known `yaml:"-"`
}

// A knownEntry is an entry as it was typed.
type knownEntry struct {
	Match  string `yaml:"match"`
	Ticket string `yaml:"ticket"`
	Owner  string `yaml:"owner"`
	Until  string `yaml:"until"`
}

func (c *Config) tidyKnown() error {
	if len(c.KnownEntries) > maxKnown {
		return fmt.Errorf("known has %d entries, and the limit is %d", len(c.KnownEntries), maxKnown)
	}
	for i, entry := range c.KnownEntries {
		parsed, err := entry.parse()
		if err != nil {
			return fmt.Errorf("known entry %d: %w", i+1, err)
		}
		c.Known = append(c.Known, parsed)
	}
	return nil
}

func (e knownEntry) parse() (overview.KnownFailure, error) {
	known := overview.KnownFailure{
		Match:  strings.Join(strings.Fields(e.Match), " "),
		Ticket: strings.TrimSpace(e.Ticket),
		Owner:  strings.TrimPrefix(strings.TrimSpace(e.Owner), "@"),
	}
	if known.Match == "" {
		return known, errors.New("it has no match; give words from the failed test's name or from its error")
	}
	if strings.TrimSpace(e.Until) == "" {
		return known, errors.New("it has no until; give the last day on which to tolerate the failure, as in 2027-01-15")
	}
	if _, err := failure.CompilePattern(known.Match); err != nil {
		return known, err
	}
	until, err := parseDate(e.Until)
	known.Until = until
	return known, err
}

var (
	// dateLayouts are tried after the separators have become single spaces.
	dateLayouts = []string{"2006 1 2", "20060102", "2 1 2006", "1 2 2006", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2"}

	timeOfDay      = regexp.MustCompile(`(?i)[T ]\d\d?:\d\d.*`)
	ordinalSuffix  = regexp.MustCompile(`(?i)(\d)(?:st|nd|rd|th)\b`)
	sept           = regexp.MustCompile(`(?i)\bsept\b`)
	dateSeparators = regexp.MustCompile(`[\s\p{Z}\p{Pd}/.,]+`)
)

// parseDate reads a day as people write it, such as 2027-01-15, 15 Jan 2027 or
// January 15th, 2027. It refuses one that has two readings, such as 01/02/2027.
func parseDate(text string) (time.Time, error) {
	fields := timeOfDay.ReplaceAllString(text, "")
	fields = ordinalSuffix.ReplaceAllString(fields, "$1")
	fields = sept.ReplaceAllString(fields, "Sep")
	fields = strings.TrimSpace(dateSeparators.ReplaceAllString(fields, " "))
	var readings []time.Time
	for _, layout := range dateLayouts {
		day, err := time.Parse(layout, fields)
		if err == nil && !slices.ContainsFunc(readings, day.Equal) {
			readings = append(readings, day)
		}
	}
	switch len(readings) {
	case 0:
		return time.Time{}, fmt.Errorf("until is %q, which is not a date; write it as in 2027-01-15", text)
	case 1:
		return readings[0], nil
	}
	return time.Time{}, fmt.Errorf("until is %q, which could be %s or %s; write one of those", text, readings[0].Format(time.DateOnly), readings[1].Format(time.DateOnly))
}
