package app

import (
	"strings"
	"testing"
	"time"
)

func loadKnown(t *testing.T, content string) (Config, error) {
	t.Helper()
	return loadText(t, t.TempDir(), content)
}

func TestAKnownEntryReadsTheSameHoweverItIsTyped(t *testing.T) {
	for _, until := range []string{
		"2027-01-15", `" 2027-1-15 "`, "2027/01/15", "20270115", "2027-01-15T18:00:00Z", "2027‑01‑15", "15.01.2027", "1/15/2027",
		"15 jan 2027", "15-JAN-2027", "15th January 2027", "Jan 15, 2027", "January 15th, 2027",
	} {
		c, err := loadKnown(t, "\uFEFFknown:\r\n  - match: ' no  free address '\r\n    owner: '@some-login '\r\n    until: "+until+"  \r\n")
		if err != nil {
			t.Errorf("%s: %v", until, err)
			continue
		}
		if got := c.Known[0]; got.Match != "no free address" || got.Owner != "some-login" || got.Until.Format(time.RFC3339) != "2027-01-15T00:00:00Z" {
			t.Errorf("%s is read as %+v", until, got)
		}
	}
}

func TestSeptemberMayHaveFourLetters(t *testing.T) {
	if day, err := parseDate("15 Sept 2027"); err != nil || day.Month() != time.September {
		t.Errorf("got %v, %v", day, err)
	}
}

func TestAKnownEntryThatCannotBeMeantIsRefused(t *testing.T) {
	for entries, want := range map[string]string{
		"{until: 2027-01-15}":                                      "entry 1: it has no match",
		"{match: x}":                                               "it has no until",
		"{match: '*', until: 2027-01-15}":                          "every line",
		"{match: x, until: next week}":                             "not a date",
		"{match: x, until: 2027-02-30}":                            "not a date",
		"{match: x, until: 01/02/2027}":                            "could be 2027-02-01 or 2027-01-02",
		strings.Repeat("{match: x, until: 20270115},", maxKnown+1): "the limit is 1000",
	} {
		if _, err := loadKnown(t, "known: ["+entries+"]"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: the error is %v", entries, err)
		}
	}
}

func FuzzParseDate(f *testing.F) {
	f.Add("January 15th, 2027")
	f.Add("01.01.2027 9:00")
	f.Fuzz(func(t *testing.T, text string) {
		day, err := parseDate(text)
		if err != nil {
			return
		}
		if again, err := parseDate(day.Format(time.DateOnly)); err != nil || !again.Equal(day) {
			t.Errorf("%q is read as %s, which does not read back", text, day)
		}
	})
}
