package registry

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ci-analyser/ci-analyser/internal/unread"
)

const (
	// pageSize is the most entries that Quay returns at once.
	pageSize = 100
	// maxPages bounds how much of one tag's history is read.
	maxPages = 10
)

// ErrNoHistory reports a registry that is not Quay, or a repository that it does not have.
var ErrNoHistory = unread.ForGood(errors.New("the registry has no tag history for it; only Quay keeps one"))

// A Period is a time during which a tag pointed to one digest.
type Period struct {
	Digest string
	Start  time.Time
	End    time.Time // zero, or a future expiry, while the period lasts
}

// A History is a tag's periods, newest first.
type History []Period

// At returns the period that includes t. There is none if the tag did not
// exist then, or if the registry has forgotten it: Quay keeps two weeks by default.
func (h History) At(t time.Time) (Period, bool) {
	for _, p := range h {
		endedBefore := !p.End.IsZero() && !t.Before(p.End)
		if !t.Before(p.Start) && !endedBefore {
			return p, true
		}
	}
	return Period{}, false
}

// History asks Quay's API for the history of an image's tag.
func (c *Client) History(ctx context.Context, image string) (History, error) {
	return c.histories.Get(image, func() (History, error) { return c.askHistory(ctx, image) })
}

func (c *Client) askHistory(ctx context.Context, image string) (History, error) {
	var history History
	err := c.ask(ctx, image, func(ctx context.Context, ref name.Reference) error {
		for page := 1; page <= maxPages; page++ {
			periods, more, err := c.historyPage(ctx, ref, page)
			if err != nil {
				return err
			}
			history = append(history, periods...)
			if !more {
				break
			}
		}
		return nil
	})
	return history, err
}

func (c *Client) historyPage(ctx context.Context, ref name.Reference, page int) (periods History, more bool, err error) {
	query := url.Values{"specificTag": {ref.Identifier()}, "limit": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(page)}}
	address := url.URL{
		Scheme:   "https",
		Host:     ref.Context().RegistryStr(),
		Path:     "/api/v1/repository/" + ref.Context().RepositoryStr() + "/tag/",
		RawQuery: query.Encode(),
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, false, err
	}
	client := http.Client{Transport: transport.NewRetry(guard{c})}
	resp, err := client.Do(req)
	if err != nil {
		return nil, false, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		return nil, false, ErrNoHistory
	}
	if err := transport.CheckError(resp, http.StatusOK); err != nil {
		return nil, false, err
	}
	var answer tagsAnswer
	// Other registries answer an unknown path with their web page.
	if json.NewDecoder(resp.Body).Decode(&answer) != nil || answer.Tags == nil {
		return nil, false, ErrNoHistory
	}
	return answer.periods(ref.Identifier()), answer.HasAdditional, nil
}

// A tagsAnswer is one page from Quay:
//
//	{"tags": [{"name": "v1", "manifest_digest": "sha256:…", "start_ts": 1790000000, "end_ts": 1790086400}], "has_additional": false}
type tagsAnswer struct {
	Tags []struct {
		Name   string `json:"name"`
		Digest string `json:"manifest_digest"`
		Start  int64  `json:"start_ts"`
		End    int64  `json:"end_ts"`
	} `json:"tags"`
	HasAdditional bool `json:"has_additional"`
}

// periods returns the entries that are about tag and have a valid digest and start.
func (a tagsAnswer) periods(tag string) History {
	var periods History
	for _, entry := range a.Tags {
		_, err := v1.NewHash(entry.Digest)
		if entry.Name != tag || err != nil || entry.Start <= 0 {
			continue
		}
		period := Period{Digest: entry.Digest, Start: time.Unix(entry.Start, 0).UTC()}
		if entry.End != 0 {
			period.End = time.Unix(entry.End, 0).UTC()
		}
		periods = append(periods, period)
	}
	return periods
}
