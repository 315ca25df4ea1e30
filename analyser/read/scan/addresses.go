package scan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// MaxDumpAddresses is how many of the addresses in one log are kept.
const MaxDumpAddresses = 32

// A DumpAddress is a file on S3 that a log says how to download, and where it says so.
type DumpAddress struct {
	URL  string `json:"url"`
	Path string `json:"path"`
	Line int    `json:"line"`
}

// Bucket returns the name of the file's bucket.
func (a DumpAddress) Bucket() string {
	bucket, _, _ := strings.Cut(strings.TrimPrefix(a.URL, addressLiteral), "/")
	return bucket
}

const addressLiteral = "s3://"

// copyCommand matches `aws s3 cp s3://BUCKET/KEY`, with any options before the address.
var copyCommand = regexp.MustCompile(`\bs3 +cp +(?:--[\w-]+(?:[= ][\w.-]+)? +)*\\?["']?(s3://[a-z0-9.-]{3,63}/[^\s"'\\;|&<>()` + "`" + `]+)`)

// An addressReader is a [logs.Handler] that collects the dump addresses in one log.
type addressReader struct {
	path  string
	found []DumpAddress
}

func (r *addressReader) HandleLine(line logs.Line) (more bool) {
	const maxLength = 1100 // a key has at most 1,024 bytes
	if len(r.found) > MaxDumpAddresses {
		return false
	}
	for _, match := range copyCommand.FindAllStringSubmatch(line.Entry().Text, MaxDumpAddresses+1) {
		url := strings.TrimRight(match[1], ".,")
		// A script that prints its own text has $KEY there, and a recursive copy has a folder.
		namesOneFile := !strings.ContainsAny(url, "$*{") && !strings.HasSuffix(url, "/")
		if namesOneFile && len(url) <= maxLength {
			r.found = appendAddress(r.found, DumpAddress{URL: strings.Clone(url), Path: r.path, Line: line.Number})
		}
	}
	return false
}

func appendAddress(addresses []DumpAddress, address DumpAddress) []DumpAddress {
	if slices.ContainsFunc(addresses, func(known DumpAddress) bool { return known.URL == address.URL }) {
		return addresses
	}
	return append(addresses, address)
}

// dumpAddresses returns the addresses that the failed step printed. If its own log has
// none, they come from the console log, which repeats the output of a step that fails.
func dumpAddresses(files []fileContents, failed *failure.Failure) []DumpAddress {
	if failed == nil {
		return nil
	}
	var fromStep, fromConsole []DumpAddress
	for _, f := range files {
		for _, address := range f.log.addresses {
			switch {
			case isLogOfStep(address.Path, failed.Step):
				fromStep = appendAddress(fromStep, address)
			case failure.StepOf(address.Path) == "":
				fromConsole = appendAddress(fromConsole, address)
			}
		}
	}
	if len(fromStep) > 0 {
		return fromStep
	}
	return fromConsole
}
