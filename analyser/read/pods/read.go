package pods

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"gopkg.in/yaml.v3"
)

const (
	// MaxFile is the largest manifest that is worth passing to [Read].
	MaxFile = 64 << 20
	// maxPod bounds the text that is parsed at once, which can take a hundred times
	// its size in memory. A large pod has some tens of kilobytes.
	maxPod = 512 << 10
)

// Read returns the failing containers in a YAML or JSON file that holds a pod, several
// pods or a list of them. Other resources give nothing. isDamaged says that some text did not parse, and was passed over.
func Read(path string, content []byte) (found []Pod, isDamaged bool) {
	for doc := range documentsWith(content, mentionsPodStatus) {
		var pod manifest
		if doc.parse(doc.text, &pod) != nil {
			isDamaged = true
			continue
		}
		for _, container := range pod.failingContainers() {
			if len(found) > MaxPods {
				return found, isDamaged
			}
			container.Path = path
			container.Line = doc.line + bytes.Count(doc.text[:statusOffset(doc.text)], []byte("\n"))
			found = append(found, container)
		}
	}
	return found, isDamaged
}

// A document is one resource's text, with the line at which it starts and the parser of its format.
type document struct {
	text  []byte
	line  int
	parse func(text []byte, resource any) error
}

// documentsWith yields the resources in a YAML or JSON file whose text is wanted.
// If the file is cut off or damaged so that it cannot be split further, the rest comes last.
func documentsWith(content []byte, wanted func([]byte) bool) iter.Seq[document] {
	return func(yield func(document) bool) {
		if !wanted(content) {
			return
		}
		split, parse := splitYAML, parseYAML
		if bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
			split, parse = splitJSON, json.Unmarshal
		}
		line, counted, end := 1, 0, 0
		for start, text := range split(content) {
			end = start + len(text)
			if len(text) > maxPod || !wanted(text) {
				continue
			}
			if start < counted { // a JSON list comes after its items
				line, counted = 1, 0
			}
			line += bytes.Count(content[counted:start], []byte("\n"))
			counted = start
			if !yield(document{text, line, parse}) {
				return
			}
		}
		if rest := bytes.TrimSpace(content[end:]); len(rest) > 0 {
			yield(document{rest, line, parse})
		}
	}
}

// mentionsPodStatus spares most of a dump's files from being parsed.
func mentionsPodStatus(text []byte) bool {
	return bytes.Contains(text, []byte("ontainerStatuses")) || bytes.Contains(text, []byte(Unschedulable))
}

// statusOffset returns where a pod's status begins in its text, or 0.
func statusOffset(text []byte) int {
	for _, key := range []string{`"status":`, "\nstatus:", " status:"} {
		if at := bytes.Index(text, []byte(key)); at >= 0 {
			return at + 1
		}
	}
	return 0
}

// splitJSON yields the offset and text of each top-level object, and of each of its "items".
func splitJSON(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		decoder := json.NewDecoder(bytes.NewReader(content))
		var value json.RawMessage
		yieldItems := func() bool {
			if !nextIs(decoder, '[') {
				return false
			}
			for decoder.More() {
				if decoder.Decode(&value) != nil || !yield(int(decoder.InputOffset())-len(value), value) {
					return false
				}
			}
			return nextIs(decoder, ']')
		}
		for nextIs(decoder, '{') {
			start := int(decoder.InputOffset()) - 1
			for decoder.More() {
				key, _ := decoder.Token() // an error recurs when the value is read
				if key == "items" && !yieldItems() {
					return
				}
				if key != "items" && decoder.Decode(&value) != nil {
					return
				}
			}
			if !nextIs(decoder, '}') || !yield(start, content[start:decoder.InputOffset()]) {
				return
			}
		}
	}
}

// nextIs reads a token, and reports whether it is that bracket.
func nextIs(decoder *json.Decoder, bracket json.Delim) bool {
	token, _ := decoder.Token()
	return token == bracket
}

// splitYAML yields the offset and text of each document, and cuts a list into its items.
func splitYAML(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var start, offset int
		var inItem, afterItemsKey bool
		dashColumn := 0 // of the list's items
		for line := range bytes.Lines(content) {
			text := bytes.TrimLeft(line, " ")
			column := len(line) - len(text)
			if afterItemsKey {
				dashColumn = column
			}
			afterItemsKey = column == 0 && string(bytes.TrimSpace(text)) == "items:"

			isContent := len(bytes.TrimSpace(text)) > 0 && text[0] != '#'
			startsItem := column == dashColumn && bytes.HasPrefix(text, []byte("- "))
			endsItem := inItem && isContent && column <= dashColumn
			if startsItem || endsItem || bytes.HasPrefix(line, []byte("---")) {
				if !yield(start, content[start:offset]) {
					return
				}
				start = offset
				inItem = startsItem
			}
			offset += len(line)
		}
		yield(start, content[start:])
	}
}

// parseYAML parses a document, or one item of a list, which is a document once its dash is a space.
func parseYAML(text []byte, pod any) error {
	if bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("- ")) {
		text = slices.Clone(text)
		text[bytes.IndexByte(text, '-')] = ' '
	}
	return yaml.Unmarshal(text, pod)
}
