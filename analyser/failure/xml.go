package failure

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"regexp"
	"strings"
)

// clipSize is how much is kept of the start of a tag or of an element's text, and at least how much of its end.
const clipSize = 256 << 10

// A clip collects a text, and drops the middle of a long one.
type clip struct {
	head, tail   []byte
	droppedLines int
}

func (c *clip) write(p []byte) {
	n := min(len(p), clipSize-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	if excess := len(c.tail) - clipSize; excess > clipSize {
		c.droppedLines += bytes.Count(c.tail[:excess], []byte("\n"))
		c.tail = c.tail[:copy(c.tail, c.tail[excess:])]
	}
}

func (c *clip) String() string { return string(c.head) + string(c.tail) }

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

var attribute = regexp.MustCompile(`([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')`)

func (t tag) attributes() map[string]string {
	values := map[string]string{}
	for _, m := range attribute.FindAllStringSubmatch(string(t), 50) {
		values[m[1]] = html.UnescapeString(m[2] + m[3])
	}
	return values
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
			err = s.copyUntil("]]>", func(p []byte) { write(bytes.ReplaceAll(p, []byte("&"), []byte("&amp;"))) })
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
	e.text = html.UnescapeString(text.String())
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

// A testCase is a JUnit <testcase>.
type testCase struct {
	id        caseID
	informing bool // its failure does not fail its suite
	skipped   bool
	failure   *element
}

// A caseID is the same for every attempt at one test.
type caseID struct {
	suite       int
	class, name string
}

// eachCase calls visit for every case that can be read, and for a failure that is cut off.
func eachCase(in io.Reader, visit func(testCase)) error {
	s := &xmlScanner{in: bufio.NewReaderSize(in, 32<<10)}
	suites, openSuites := 0, 0
	isEmpty := true
	for {
		t, err := s.nextTag(discard)
		if errors.Is(err, io.EOF) && openSuites == 0 && !isEmpty {
			return nil
		} else if err != nil {
			return err
		}
		isEmpty = false
		switch t.name() {
		case "testsuites", "testsuite":
			suites++
			if !t.isSelfClosing() {
				openSuites++
			}
		case "/testsuites", "/testsuite":
			openSuites--
		case "testcase":
			c, err := s.readCase(t, suites)
			if err == nil || c.failure != nil {
				visit(c)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (s *xmlScanner) readCase(start tag, suite int) (c testCase, err error) {
	attributes := start.attributes()
	c.id = caseID{suite, attributes["classname"], attributes["name"]}
	c.informing = attributes["lifecycle"] == "informing"
	for done := start.isSelfClosing(); !done && err == nil; {
		var t tag
		t, err = s.nextTag(discard)
		switch name := t.name(); {
		case err != nil, name == "/testcase":
			done = true
		case name == "skipped":
			c.skipped = true
		case name == "failure", name == "error" && c.failure == nil:
			c.failure, err = s.readElement(t)
		case name == "system-out" && c.failure != nil && c.failure.saysNothing():
			c.failure, err = s.readElement(t)
		}
	}
	return c, err
}

// saysNothing reports whether a failure has no text, and at most a word such as "Failed" for a message.
func (e *element) saysNothing() bool {
	return strings.TrimSpace(e.text) == "" && len(strings.Fields(e.message)) < 2
}
