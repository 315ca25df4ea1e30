package failure

import (
	"bufio"
	"bytes"
	"html"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// clipSize is how much is kept of the start of a tag or of an element's text, and at least how much of its end.
const clipSize = 256 << 10

// A clip collects a text, and drops the middle of a long one.
type clip struct {
	head, tail   []byte
	hasDropped   bool
	droppedLines int
}

func (c *clip) write(p []byte) {
	n := min(len(p), clipSize-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	if excess := len(c.tail) - clipSize; excess > clipSize {
		c.hasDropped = true
		c.droppedLines += bytes.Count(c.tail[:excess], []byte("\n"))
		c.tail = c.tail[:copy(c.tail, c.tail[excess:])]
	}
}

func (c *clip) String() string {
	if !c.hasDropped {
		return string(c.head) + string(c.tail)
	}
	// Cutting at spaces splits neither a character nor a secret.
	const spaces = " \t\n"
	headEnd, tailStart := bytes.LastIndexAny(c.head, spaces)+1, bytes.IndexAny(c.tail, spaces)
	if tailStart < 0 {
		tailStart = len(c.tail)
	}
	return string(c.head[:headEnd]) + "…" + string(c.tail[tailStart:])
}

// An xmlScanner reads XML in constant memory. It stands in for encoding/xml, which holds
// each text node whole and stops at the control characters that test runners write.
type xmlScanner struct {
	in    *bufio.Reader
	lines int // the line feeds read so far
}

// A tag is the text between "<" and ">".
type tag string

// name returns "a" for <a x="1">, and "/a" for </a>.
func (t tag) name() string {
	end := strings.IndexAny(string(t)+" ", " \t\r\n")
	return strings.TrimSuffix(string(t[:end]), "/")
}

func (t tag) isSelfClosing() bool { return strings.HasSuffix(string(t), "/") }

// attributes returns the values in `a x="1" y='2'` by their names.
func (t tag) attributes() map[string]string {
	values := map[string]string{}
	for rest := string(t); rest != ""; {
		before, after, _ := strings.Cut(rest, "=")
		after = strings.TrimSpace(after)
		if !lex.HasAnyPrefix(after, `"`, "'") {
			break
		}
		var value string
		value, rest, _ = strings.Cut(after[1:], after[:1])
		values[lex.LastName(strings.TrimSpace(before))] = unescape(value)
	}
	return values
}

// unescape also restores the start of a colour, which Go's XML encoder replaces, so that it can be stripped.
func unescape(text string) string {
	return strings.ReplaceAll(html.UnescapeString(text), "\uFFFD[", "\x1b[")
}

// nextTag returns the next tag, and passes the text before it to write, still escaped.
func (s *xmlScanner) nextTag(write func([]byte)) (tag, error) {
	for {
		err := s.copyUntil("<", write)
		if err != nil {
			return "", err
		}
		switch next, _ := s.in.Peek(len("![CDATA[")); {
		case string(next) == "![CDATA[":
			_, _ = s.in.Discard(len(next)) // they have been peeked at
			err = s.copyUntil("]]>", func(p []byte) {
				if bytes.Contains(p, []byte("&")) {
					p = bytes.ReplaceAll(p, []byte("&"), []byte("&amp;")) // so that unescaping leaves it as it is
				}
				write(p)
			})
		case bytes.HasPrefix(next, []byte("!--")):
			err = s.copyUntil("-->", discard)
		default:
			return s.readTag()
		}
		if err != nil {
			return "", err
		}
	}
}

func discard([]byte) {}

// readTag reads up to the first ">" that is outside an attribute's quotes.
func (s *xmlScanner) readTag() (tag, error) {
	var text clip
	var quote byte
	for {
		err := s.copyUntil(">", func(p []byte) {
			text.write(p)
			for _, c := range p {
				if c == quote {
					quote = 0
				} else if quote == 0 && (c == '"' || c == '\'') {
					quote = c
				}
			}
		})
		if err != nil || quote == 0 {
			return tag(text.String()), err
		}
		text.write([]byte(">"))
	}
}

// copyUntil passes the input to write, piece by piece, up to end, which it skips.
func (s *xmlScanner) copyUntil(end string, write func([]byte)) error {
	for {
		_, err := s.in.Peek(len(end))
		buffered, _ := s.in.Peek(s.in.Buffered())
		piece, _, found := bytes.Cut(buffered, []byte(end))
		if !found && err == nil {
			piece = piece[:len(piece)-len(end)+1] // the rest may be the start of end
		}
		write(piece)
		s.lines += bytes.Count(piece, []byte("\n"))
		if found {
			_, err = s.in.Discard(len(piece) + len(end))
			return err
		}
		if err != nil {
			return err
		}
		_, _ = s.in.Discard(len(piece)) // it has been peeked at
	}
}

// An element is the message attribute and the text of a <failure> or its like.
type element struct {
	message, text       string
	firstLine, lastLine int // in the file
	headLines           int // the lines of text before the dropped ones
	droppedLines        int
}

// readElement reads the element that start opens. If the file ends first, it returns what there is.
func (s *xmlScanner) readElement(start tag) (*element, error) {
	e := &element{message: start.attributes()["message"], firstLine: s.lines + 1}
	var text clip
	var err error
	for done := start.isSelfClosing(); !done && err == nil; {
		var next tag
		next, err = s.nextTag(text.write)
		done = next.name() == "/"+start.name()
	}
	e.text = unescape(text.String())
	e.lastLine = s.lines + 1
	e.headLines = bytes.Count(text.head, []byte("\n"))
	e.droppedLines = text.droppedLines
	return e, err
}

// fileLine returns where a line of the text is in the file. Some writers escape line feeds, which puts all on one.
func (e *element) fileLine(number int) int {
	if number > e.headLines {
		number += e.droppedLines
	}
	return min(e.firstLine+number-1, e.lastLine)
}
