package bot

import (
	"fmt"
)

// advice tells what has become of each incident's revert. Without it, a digest
// would repeat every morning a claim that has been tested and withdrawn.
func (s state) advice() map[string]string {
	advice := map[string]string{}
	for _, a := range s.incidents {
		before, name := s.precedents[a.Suspects[0].ID], a.Suspects[0].Name()
		var text string
		switch last, open := before.last(), s.openFor(a); {
		case open != nil:
			text = fmt.Sprintf("Review the open revert of %s: %s", open.change.Name(), open.URL)
		case before.theirs != nil:
			text = fmt.Sprintf("Review %s's revert of %s: %s", before.theirs.Author, name, before.theirs.URL)
		case last == nil:
			continue
		case last.Open:
			text = fmt.Sprintf("Review the open revert of %s: %s", name, last.URL)
		case last.Merged:
			text = fmt.Sprintf("Wait for a build with the merged revert of %s: %s", name, last.URL)
		case last.marker.Withdrawn != "" && last.marker.Dismissed == nil:
			text = fmt.Sprintf("Look further than %s, whose revert was withdrawn (%s): %s", name, last.marker.Withdrawn, last.URL)
		default:
			text = fmt.Sprintf("Look further than %s, whose revert was dismissed: %s", name, last.URL)
		}
		advice[a.Build.Location] = text
	}
	return advice
}
