package logs

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestBlocksGiveEachLineAsATerminalShowsIt(t *testing.T) {
	const raw = "plain\n\x1b[31mred\x1b[0m\r\n10%\r100%\n[32mmangled[0m\nno\u00a0break\n\n"
	const shown = "plain\nred\n100%\nmangled\nno break\n\n"
	const copies = 3 * blockSize / len(raw)
	cutOff := io.MultiReader(strings.NewReader(strings.Repeat(raw, copies)+"last"), iotest.ErrReader(io.ErrUnexpectedEOF))
	var got strings.Builder
	err := Blocks(cutOff, func(text string) bool {
		got.WriteString(text)
		return strings.HasSuffix(text, "\n")
	})
	if got.String() != strings.Repeat(shown, copies)+"last\n" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %d bytes that start with %.60q, and %v", got.Len(), got.String(), err)
	}
}
