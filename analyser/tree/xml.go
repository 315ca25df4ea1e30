package tree

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// lineBreak stands for a line feed that XML escapes. The file's lines keep the numbers that reports and links give them.
const lineBreak = " ⏎ "

// entities also restores the start of a colour, which Go's XML encoder replaces, so that it is stripped.
var entities = strings.NewReplacer(
	"&lt;", "<", "&gt;", ">", "&amp;", "&", "&quot;", `"`, "&#34;", `"`, "&apos;", "'", "&#39;", "'", "&#x9;", "\t", "&#9;", "\t",
	"&#xA;", lineBreak, "&#xa;", lineBreak, "&#10;", lineBreak, "&#xD;", "", "&#xd;", "", "&#13;", "", "\uFFFD[", "\x1b[", "&#27;", "\x1b",
)

// isXML reports whether a file is XML that a program wrote. A repository's is shown as it was committed.
func (f File) isXML() bool {
	return f.IsOutput() && strings.HasSuffix(strings.TrimSuffix(f.Path, ".gz"), ".xml")
}

// An unescaper reads XML with the characters in place of their entities.
type unescaper struct {
	escaped *bufio.Reader
	ready   strings.Reader
}

func unescapeXML(r io.Reader) io.Reader { return &unescaper{escaped: bufio.NewReaderSize(r, 64<<10)} }

func (u *unescaper) Read(p []byte) (int, error) {
	for u.ready.Len() == 0 {
		piece, err := u.escaped.Peek(u.escaped.Size())
		if len(piece) == 0 {
			return 0, err
		}
		// An entity at the end may be cut short, so it waits for the next piece.
		if last := bytes.LastIndexAny(piece, "&\uFFFD"); err == nil && last > len(piece)-len("&quot;") {
			piece = piece[:last]
		}
		u.ready.Reset(entities.Replace(string(piece)))
		_, _ = u.escaped.Discard(len(piece)) // it is buffered
	}
	return u.ready.Read(p)
}

// maskBrokenLines masks each line that holds a [lineBreak] as the lines that it stands for, since a secret may be known by its layout.
func maskBrokenLines(text string, secrets []string) string {
	if !strings.Contains(text, lineBreak) {
		return text
	}
	var masked strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, lineBreak) {
			lines := redact.String(strings.ReplaceAll(line[:len(line)-1], lineBreak, "\n"), secrets...)
			line = strings.ReplaceAll(lines, "\n", lineBreak) + "\n"
		}
		masked.WriteString(line)
	}
	return masked.String()
}
