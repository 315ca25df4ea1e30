package logs

import (
	"errors"
	"io"
	"strings"
)

// Blocks passes all of r to read, some whole lines at a time, until that returns false.
// The lines are those that a [Scanner] counts, as a terminal would show them, and each ends in a line feed.
func Blocks(r io.Reader, read func(text string) (more bool)) error {
	s := searcher{prefilter: findsNothing}
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	for {
		var n int
		var err error
		for got := 0; n < blockSize && err == nil; n += got { // io.ReadFull would hide that r is cut off
			got, err = r.Read(block[n:])
		}
		chunks := s.add(block[:n])
		if err != nil {
			chunks = append(chunks, s.flush()...)
		}
		if text := visibleLines(chunks); text != "" && !read(text) || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

var findsNothing = NewPrefilter()

func visibleLines(chunks []chunk) string {
	var text strings.Builder
	for _, c := range chunks {
		text.Grow(len(c.text))
		for line := range strings.Lines(string(c.text)) {
			text.WriteString(visible(line[:len(line)-1]))
			text.WriteByte('\n')
		}
	}
	return text.String()
}
