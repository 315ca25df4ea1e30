package unread_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/ci-analyser/ci-analyser/internal/unread"
)

func TestOnlyWhatMayBeReadLaterLeavesAnAnalysisHalfSeen(t *testing.T) {
	for err, want := range map[error]struct{ halfSeen, fails bool }{
		nil:                                     {false, false},
		fs.ErrNotExist:                          {false, true},
		fs.ErrPermission:                        {false, true},
		unread.ForGood(errors.New("too large")): {false, true},
		unread.StillArriving("a build"):         {true, false},
		errors.New("503"):                       {true, true},
		context.DeadlineExceeded:                {true, true},
	} {
		if err != nil {
			err = fmt.Errorf("reading it: %w", err)
		}
		problems := unread.Of(err)
		if problems.HalfSeen() != want.halfSeen || (problems.Err() != nil) != want.fails {
			t.Errorf("%v: half seen is %t, and the error %v", err, problems.HalfSeen(), problems.Err())
		}
	}
}

func TestProblemsAreDistinctSentencesInJSON(t *testing.T) {
	problems := unread.Join(unread.Of(errors.New("b"), nil, errors.New("a")), unread.Of(errors.New("b")))
	if encoded, _ := json.Marshal(problems); string(encoded) != `["a","b"]` {
		t.Errorf("got %s", encoded)
	}
}
