package logs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

// Blocks passes all of r to read, some whole lines at a time, until that returns false.
// The lines are those that a [Scanner] counts, as a terminal would show them, and each ends in a line feed.
func Blocks(r io.Reader, read func(text string) (more bool)) error {
	var s searcher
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

// visibleLines copies each run of lines that are already plain in one piece.
func visibleLines(chunks []chunk) string {
	var text strings.Builder
	for _, c := range chunks {
		text.Grow(len(c.text))
		for rest := c.text; len(rest) > 0; {
			plain := plainLines(rest)
			text.Write(rest[:plain])
			line, after, exists := bytes.Cut(rest[plain:], []byte("\n"))
			if exists {
				text.WriteString(visible(string(line)))
				text.WriteByte('\n')
			}
			rest = after
		}
	}
	return text.String()
}

// plainLines returns the length of some whole lines at the start of text that [visible] would leave as they are.
func plainLines(text []byte) int {
	const most = 4 << 10 // so that little is searched again after a line with a mangled colour
	text = text[:min(len(text), most)]
	end := 0
	for end < len(text) {
		if end+8 <= len(text) && arePrintable(binary.LittleEndian.Uint64(text[end:])) {
			end += 8
		} else if c := text[end]; ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			end++
		} else {
			break
		}
	}
	if colour := bytes.Index(text[:end], []byte("[0m")); colour >= 0 {
		end = colour
	}
	return lastLineStart(text[:end])
}
