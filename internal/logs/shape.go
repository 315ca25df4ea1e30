package logs

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// blank stands in a shape for whatever differs between two runs.
const blank = '#'

// Shape returns text without what differs between two runs of the same event:
// ids, hashes, times, counts, addresses, regions, generated names, machines' numbers,
// the length of a list of those, source positions and spacing. HTTP statuses and
// exit codes stay, since they tell causes apart.
func Shape(text string) string {
	out := make([]byte, 0, len(text))
	var previous string
	var last int // where the field before starts in out
	for field := range strings.FieldsSeq(text) {
		if isPosition(field) {
			continue
		}
		if len(out) > 0 {
			out = append(out, ' ')
		}
		start := len(out)
		for field != "" {
			n := wordLength(field)
			if n == 0 {
				out, field = append(out, field[0]), field[1:]
				continue
			}
			word, rest := field[:n], field[n:]
			switch stem := strings.TrimRight(word, digits); {
			case !isCode(previous, word, rest) && (varies(out, word) || isInRegion(previous, stem, rest)):
				out = appendBlank(out)
			case isOneOfMany(stem, word[len(stem):]):
				out = append(append(out, stem...), blank)
			default:
				out = append(out, word...)
			}
			previous, field = word, rest
		}
		switch {
		case start >= len(out): // it was merged into the blank before
		case isRepeat(out[last:start], out[start:]):
			out = append(out[:last], out[start:]...)
		default:
			last = start
		}
	}
	return string(out)
}

// isOneOfMany tells "node01" and "worker2", whose numbers are chance, from "adapter2", which is a name.
func isOneOfMany(stem, number string) bool {
	if number == "" || len(stem) <= 3 || !only(stem, letters) {
		return false
	}
	return len(number) > 2 || number[0] == '0' || slices.ContainsFunc(interchangeable, func(end string) bool { return strings.HasSuffix(stem, end) })
}

// isRepeat reports whether two shaped fields are items of one list of generated names.
func isRepeat(before, field []byte) bool {
	return slices.Contains(field, blank) && bytes.Equal(bytes.TrimRight(before, ", "), bytes.TrimRight(field, ","))
}

// appendBlank merges neighbouring blanks, so that a time or an address is one
// blank however many parts it has.
func appendBlank(out []byte) []byte {
	end := len(out)
	for end > 0 && len(out)-end < 2 && strings.IndexByte(" -:./,+_", out[end-1]) >= 0 {
		end--
	}
	if end > 0 && out[end-1] == blank {
		return out[:end]
	}
	return append(out, blank)
}

// wordLength counts the letters and digits that text starts with.
func wordLength(text string) int {
	return len(lex.Leading(text, func(c byte) bool { return lex.IsLetter(c) || lex.IsDigit(c) }))
}

// isPosition recognises a logger's "file.go:123:" or "file.go:123]".
func isPosition(field string) bool {
	_, line, _ := strings.Cut(field, ".go:")
	return len(line) > 1 && only(line, digits+":]") && !lex.IsDigit(line[len(line)-1])
}

// isCode reports whether word is an exit code or an HTTP status, going by the word before it.
func isCode(previous, word, rest string) bool {
	goesOn := len(rest) > 1 && wordLength(rest[1:]) > 0 // as in 10.0.0.1
	if len(word) > 3 || !only(word, digits) || goesOn {
		return false
	}
	switch strings.ToLower(previous) {
	case "status", "code", "statuscode", "exit", "rc":
		return true
	case "http", "error", "response", "returned", "responded", "received", "with", "got", "want", "expected", "int":
		return len(word) == 3 && slices.Contains(httpStatuses, word)
	}
	return false
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
	hex     = digits + "abcdefABCDEF"
	// suffixLetters is the alphabet of Kubernetes' generated names, which spells no words.
	suffixLetters = digits + "bcdfghjklmnpqrstvwxz"
)

var (
	httpStatuses = strings.Fields("200 201 202 204 301 302 304 307 400 401 403 404 405 408 409 410 412 413 415 422 429 500 501 502 503 504")
	calendar     = strings.Fields(`Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun`)
	// interchangeable are the things of which a job gets any one.
	interchangeable = strings.Fields(`attempt build cluster host loop machine master namespace node
		replica runner server shard slot test thread user veth worker zone`)
	// A cloud's region, which a job may get at random, is an area and a direction, or one word.
	areas          = strings.Fields("us ca sa eu af me il mx ap cn africa asia australia europe northamerica southamerica")
	directions     = strings.Fields("east west north south central northeast northwest southeast southwest")
	oneWordRegions = strings.Fields("eastus westus centralus southcentralus northcentralus westeurope northeurope")
)

// varies reports whether word, coming after the shaped text before, is likely to differ next time.
func varies(before []byte, word string) bool {
	after := func(suffix string) bool {
		return len(before) >= len(suffix) && string(before[len(before)-len(suffix):]) == suffix
	}
	followsID := after("#-") || after("#:") // as the next part of a UUID or an address does
	hasDigit := strings.ContainsAny(word, digits)
	switch {
	case lex.IsDigit(word[0]), after("ci-op-"), after("tmp."), len(word) == 3 && slices.Contains(calendar, word):
		return true
	case len(word) < 4:
		return only(word, hex) && (followsID || after("::"))
	case only(word, hex):
		isTooLongForAWord := len(word) >= 8 || len(word) > 4 && after("-") // unlike "dead" or "added"
		return isTooLongForAWord || hasDigit || followsID
	case after("-") && only(word, suffixLetters):
		return len(word) >= 5 || hasDigit
	}
	return isRandom(word)
}

// isInRegion tells the words of "eu-central-1" and "eastus" from a "central" that is a component's name.
func isInRegion(previous, stem, rest string) bool {
	isRegion := func(area, direction string) bool {
		return slices.Contains(directions, direction) && slices.Contains(areas, area)
	}
	if after, joined := strings.CutPrefix(rest, "-"); joined && isRegion(stem, lex.Leading(after, lex.IsLetter)) {
		return true
	}
	return isRegion(previous, stem) || slices.Contains(oneWordRegions, stem)
}

// isRandom tells "gd504c72" and "E0714" from "route53", "v1beta1" and "sha256".
func isRandom(word string) bool {
	count, runs := 0, 0
	for i := range len(word) {
		if lex.IsDigit(word[i]) {
			count++
			if i == 0 || !lex.IsDigit(word[i-1]) {
				runs++
			}
		}
	}
	return count > 3 || runs > 1 && !lex.ContainsAny(word, "alpha", "beta")
}

// only reports whether text has no characters but those of alphabet.
func only(text, alphabet string) bool { return strings.Trim(text, alphabet) == "" }
