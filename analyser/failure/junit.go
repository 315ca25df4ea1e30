package failure

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"
)

// A testCase is a JUnit <testcase>.
type testCase struct {
	Name      string    `xml:"name,attr"`
	Class     string    `xml:"classname,attr"`
	Lifecycle string    `xml:"lifecycle,attr"`
	Skipped   *struct{} `xml:"skipped"`
	Failure   *report   `xml:"failure"`
	Error     *report   `xml:"error"`
	Output    *report   `xml:"system-out"`
	suite     int
}

// A report is the text of an element, and where that is in the file.
type report struct {
	message, text string
	first, last   int
}

func (r *report) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	r.first, _ = d.InputPos()
	err := d.DecodeElement(&element, &start)
	r.last, _ = d.InputPos()
	r.message, r.text = element.Message, element.Text
	return err
}

// locate finds a line of the text in the file. Some writers escape line feeds, which puts all on one.
func (r *report) locate(number int) int { return min(r.first+number-1, r.last) }

// eachCase calls visit for every case that can be read, and for a failure that is cut off.
func eachCase(in io.Reader, visit func(testCase)) error {
	decoder := xml.NewDecoder(&mender{in: bufio.NewReader(in)})
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	suite, elements := 0, 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && elements > 0 {
			return nil
		} else if err != nil {
			return err
		}
		start, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		elements++
		switch start.Name.Local {
		case "testsuite":
			suite++
		case "testcase":
			c := testCase{suite: suite}
			err := decoder.DecodeElement(&c, &start)
			if c.Failure == nil {
				c.Failure = c.Error
			}
			if err == nil || c.Failure != nil {
				visit(c)
			}
			if err != nil {
				return err
			}
		}
	}
}

// A mender removes what test runners write into XML although it is not allowed there.
type mender struct {
	in   *bufio.Reader
	rest []byte
}

// forbidden matches colours, whose escape may be raw, a reference or already replaced, and control characters.
var forbidden = regexp.MustCompile(`(?i)(?:\x1b|\x{FFFD}|&#x0*1b;|&#0*27;)\[[\d;]*[mk]|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#x0*(?:[0-8bcef]|1[\da-f]);|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);`)

func (m *mender) Read(p []byte) (int, error) {
	for len(m.rest) == 0 {
		// No character, colour or reference spans a '>'.
		piece, err := m.in.ReadBytes('>')
		if len(piece) == 0 {
			return 0, err
		}
		if needsMending(piece) {
			piece = bytes.ToValidUTF8(forbidden.ReplaceAll(piece, nil), []byte("?"))
		}
		m.rest = piece
	}
	n := copy(p, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}

// needsMending spares the regular expression nearly all of a file, and the references that Go's encoder writes.
func needsMending(piece []byte) bool {
	for i, c := range piece {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == '&' && startsWith(piece[i:], "&#") && !startsWith(piece[i:], "&#34;", "&#39;", "&#xA;", "&#x9;", "&#xD;") {
			return true
		}
	}
	return !utf8.Valid(piece) || bytes.Contains(piece, []byte("\uFFFD["))
}
